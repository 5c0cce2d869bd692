engine_sources += files('results.c')
