cpu_kernel_sources += files(
  'copy.c',
  'elementwise.c',
  'image.c',
  'layers.c',
  'reduce.c',
  'sample.c',
  'suppress.c',
)
