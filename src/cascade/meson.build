engine_sources += files(
  'cascade.c',
  'job.c',
  'region.c',
  'report.c',
  'roi-pass.c',
  'stage.c',
)
