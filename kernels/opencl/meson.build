opencl_kernel_sources = []
