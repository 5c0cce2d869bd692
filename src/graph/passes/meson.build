engine_sources += files(
  'fuse.c',
  'layout.c',
  'passes.c',
  'simplify.c',
)
