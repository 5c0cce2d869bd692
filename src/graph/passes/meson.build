engine_sources += files(
  'batch.c',
  'find-attention.c',
  'find-functions.c',
  'find-norm.c',
  'fuse.c',
  'in-place.c',
  'layout.c',
  'meaning.c',
  'passes.c',
  'rewrite.c',
  'simplify.c',
  'tidy.c',
)
