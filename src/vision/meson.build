engine_sources += files('cascade.c', 'decoder.c', 'instance.c', 'keys.c', 'labels.c',
  'manifest.c', 'model.c', 'nms.c', 'paths.c', 'race.c', 'region.c', 'results.c', 'service.c',
  'stage.c', 'stream.c', 'text.c')
engine_sources += files('draft.c', 'export.c', 'mask.c', 'report.c')
engine_sources += files('classes.c', 'history.c', 'roster.c', 'smoother.c', 'survey.c')
subdir('decoders')
subdir('motion')
