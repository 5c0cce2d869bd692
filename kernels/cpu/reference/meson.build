cpu_kernel_sources += files('copy.c', 'elementwise.c', 'image.c', 'reduce.c', 'suppress.c')
