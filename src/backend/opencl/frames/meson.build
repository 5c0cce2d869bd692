engine_sources += files(
  'blur.c',
  'frames.c',
  'sample.c',
  'surface.c',
  'upload.c',
)
