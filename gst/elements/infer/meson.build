element_sources += files(
  'choice.c',
  'dnninfer.c',
  'flight.c',
  'frames.c',
  'lane.c',
  'lenders.c',
  'outcome.c',
  'pacer.c',
  'properties.c',
)
