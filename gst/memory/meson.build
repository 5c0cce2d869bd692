shared_sources += files('frame.c')
