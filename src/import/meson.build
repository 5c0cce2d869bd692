engine_sources += files(
  'file.c',
  'import.c',
  'lower-image.c',
  'lower-math.c',
  'lower-shape.c',
  'numbers.c',
)

subdir('tflite')
