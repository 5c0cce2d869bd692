tool_sources = files(
  'bench.c',
  'devices.c',
  'fetch-url.c',
  'fetch-wheel.c',
  'fetch.c',
  'guess.c',
  'init.c',
  'inspect.c',
  'main.c',
  'model.c',
  'npy.c',
  'run.c',
  'session.c',
  'tune.c',
)
tool_deps = [engine_dep, dependency('libcurl'), dependency('libarchive')]

dnntool = executable('dnntool', tool_sources, dependencies: tool_deps, install: true)
