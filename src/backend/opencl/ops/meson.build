engine_sources += files(
  'attention.c',
  'general.c',
  'index.c',
  'layers.c',
  'operands.c',
  'select.c',
  'squeeze-excite.c',
  'strided.c',
)
