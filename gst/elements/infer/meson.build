element_sources += files(
  'choice.c',
  'dnninfer.c',
  'frames.c',
  'group-settings.c',
  'outcome.c',
  'output-queue.c',
  'pacer.c',
  'pending-frame.c',
  'properties.c',
)
