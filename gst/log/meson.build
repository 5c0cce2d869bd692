shared_sources += files('engine-log.c')
