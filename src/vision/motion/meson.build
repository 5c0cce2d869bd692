engine_sources += files('assignment.c', 'kalman.c', 'matching.c', 'pairs.c', 'tracker.c')
engine_sources += files('counter.c', 'outline.c', 'zone-file.c')
