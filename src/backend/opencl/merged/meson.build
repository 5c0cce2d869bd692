engine_sources += files(
  'launches.c',
  'levels.c',
  'merged.c',
  'source.c',
)
