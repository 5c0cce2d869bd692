tool_sources = files(
  'inspect.c',
  'main.c',
  'model.c',
)
tool_deps = [engine_dep]

dnntool = executable('dnntool', tool_sources, dependencies: tool_deps, install: true)
