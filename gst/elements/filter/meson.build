element_sources += files(
  'caps.c',
  'dnnfilter.c',
  'target.c',
)
