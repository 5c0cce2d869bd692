engine_sources += files(
  'flatbuffer.c',
  'flexbuffer.c',
  'metadata.c',
  'names.c',
  'ops-detection.c',
  'ops-image.c',
  'ops-math.c',
  'ops-shape.c',
  'tensors.c',
  'tflite.c',
)
