element_sources += files('dnnpublish.c')
