engine_sources += files(
  'general.c',
  'select.c',
  'strided.c',
)
