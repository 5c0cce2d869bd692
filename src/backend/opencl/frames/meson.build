engine_sources += files(
  'blur.c',
  'cuda-driver.c',
  'cuda.c',
  'frames.c',
  'sample.c',
  'surface.c',
  'upload.c',
)
