engine_sources += files(
  'decoder.c',
  'export.c',
  'inputs.c',
  'labels.c',
  'manifest.c',
  'model.c',
  'region-rule.c',
)

subdir('decoders')
subdir('describe')
