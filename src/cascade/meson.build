engine_sources += files(
  'cascade.c',
  'region.c',
  'report.c',
  'roi-pass.c',
  'stage.c',
)
