tool_sources = files(
  'bench.c',
  'devices.c',
  'inspect.c',
  'main.c',
  'model.c',
  'npy.c',
  'run.c',
  'session.c',
)
tool_deps = [engine_dep]

dnntool = executable('dnntool', tool_sources, dependencies: tool_deps, install: true)
