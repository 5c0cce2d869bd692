engine_sources += files(
  'box.c',
  'classes.c',
  'ledger.c',
  'mask.c',
  'nms.c',
  'orientation.c',
  'results.c',
)
