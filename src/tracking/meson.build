engine_sources += files(
  'assignment.c',
  'counter.c',
  'kalman.c',
  'matching.c',
  'object-states.c',
  'outline.c',
  'pairs.c',
  'predictor.c',
  'smoother.c',
  'tracker.c',
  'zone-file.c',
)
