engine_sources += files(
  'assignment.c',
  'counter.c',
  'kalman.c',
  'matching.c',
  'outline.c',
  'pairs.c',
  'tracker.c',
  'zone-file.c',
)
