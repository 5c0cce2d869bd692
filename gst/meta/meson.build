library_sources += files('message.c', 'meta.c', 'move.c', 'public-object.c', 'public-results.c',
  'public-tensor.c')
shared_sources += files('results.c', 'roi.c')
