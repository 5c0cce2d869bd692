engine_sources += files('assignment.c', 'kalman.c', 'matching.c', 'pairs.c', 'tracker.c')
