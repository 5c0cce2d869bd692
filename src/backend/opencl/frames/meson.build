engine_sources += files(
  'blur.c',
  'frames.c',
  'surface.c',
  'upload.c',
)
