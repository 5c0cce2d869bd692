element_sources += files('cuda.c', 'formats.c', 'relays.c')
