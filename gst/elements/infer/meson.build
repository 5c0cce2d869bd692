element_sources += files(
  'dnninfer.c',
  'frames.c',
  'group-settings.c',
  'lifecycle.c',
  'messages.c',
  'output-queue.c',
  'pacer.c',
  'properties.c',
  'settings.c',
)
