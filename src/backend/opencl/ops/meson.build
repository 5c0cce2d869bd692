engine_sources += files(
  'general.c',
  'index.c',
  'layers.c',
  'operands.c',
  'select.c',
  'strided.c',
)
