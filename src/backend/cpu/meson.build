engine_sources += files('cpu.c')
