library_sources += files('analyzer.c', 'enums.c', 'run.c')
