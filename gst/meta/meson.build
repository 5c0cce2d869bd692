library_sources += files('meta.c', 'public-object.c', 'public-results.c', 'public-tensor.c')
shared_sources += files('results.c', 'roi.c')
