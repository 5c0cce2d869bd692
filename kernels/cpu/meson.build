cpu_kernel_sources = []
cpu_level_libs = []
subdir('reference')
