engine_sources += files(
  'calls.c',
  'context.c',
  'cpu-only.c',
  'device-list.c',
  'device.c',
  'objects.c',
  'probe.c',
  'program.c',
  'step.c',
  'tensor.c',
)
