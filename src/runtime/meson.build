engine_sources += files(
  'backend-choice.c',
  'batcher.c',
  'frame-order.c',
  'shared-model.c',
  'timing-trial.c',
)
