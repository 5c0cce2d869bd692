engine_sources += files(
  'error.c',
  'evaluate.c',
  'graph.c',
  'ops.c',
  'plan.c',
  'rules-image.c',
  'rules.c',
  'shape.c',
  'views.c',
)
