engine_sources += files(
  'difference.c',
  'drawing.c',
  'layers.c',
  'network.c',
  'picture.c',
  'verify.c',
)
