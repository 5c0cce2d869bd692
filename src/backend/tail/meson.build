engine_sources += files(
  'tail.c',
)
