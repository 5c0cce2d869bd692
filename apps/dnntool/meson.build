tool_sources = files(
  'advice.c',
  'bench.c',
  'devices.c',
  'fetch-url.c',
  'fetch-wheel.c',
  'fetch.c',
  'gpus.c',
  'guess.c',
  'icd.c',
  'init.c',
  'inspect.c',
  'main.c',
  'model.c',
  'npy.c',
  'run.c',
  'self-test.c',
  'session.c',
  'test-network.c',
  'tune.c',
)
tool_deps = [engine_dep, dependency('libcurl'), dependency('libarchive')]

dnntool = executable('dnntool', tool_sources, dependencies: tool_deps,
  install: true,
  install_rpath: installed_rpath)

dnntool_manual = custom_target('dnntool.1',
  input: ['manpage.py', meson.project_source_root() / 'docs' / 'dnntool.md'],
  output: 'dnntool.1',
  command: [find_program('python3'), '@INPUT@', meson.project_version()],
  capture: true,
  install: true,
  install_dir: get_option('mandir') / 'man1')
