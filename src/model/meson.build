engine_sources += files(
  'decoder.c',
  'draft.c',
  'export.c',
  'labels.c',
  'manifest.c',
  'model.c',
  'region-rule.c',
)

subdir('decoders')
