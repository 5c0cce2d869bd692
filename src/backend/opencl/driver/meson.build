engine_sources += files(
  'calls.c',
  'context.c',
  'device.c',
  'objects.c',
  'probe.c',
  'program.c',
  'step.c',
)
