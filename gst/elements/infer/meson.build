element_sources += files(
  'choice.c',
  'dnninfer.c',
  'flight.c',
  'frames.c',
  'lane.c',
  'lenders.c',
  'pacer.c',
  'properties.c',
)
