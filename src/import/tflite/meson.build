engine_sources += files(
  'flatbuffer.c',
  'names.c',
  'ops-image.c',
  'ops-math.c',
  'ops-shape.c',
  'tensors.c',
  'tflite.c',
)
