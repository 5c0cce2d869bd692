cpu_kernel_sources += files()
