engine_sources += files('landmarks.c', 'ssd.c')
