cpu_kernel_sources = files('blend.c', 'sample.c')
cpu_level_libs = []
subdir('reference')
