engine_sources += files('error.c')
