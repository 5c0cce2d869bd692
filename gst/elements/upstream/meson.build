element_sources += files('borders.c', 'detectors.c', 'direction.c', 'ledgers.c', 'walk.c')
