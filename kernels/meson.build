subdir('cpu')
subdir('opencl')
