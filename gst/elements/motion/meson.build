element_sources += files('dnntrack.c', 'dnnzones.c', 'follower.c', 'zone-message.c')
