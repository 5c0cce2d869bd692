engine_sources += files(
  'build.c',
  'evaluate.c',
  'graph.c',
  'ops.c',
  'plan.c',
  'rules-image.c',
  'rules.c',
  'split.c',
  'views.c',
)

subdir('passes')
