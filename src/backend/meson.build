engine_sources += files('backend.c', 'frame.c')

subdir('cpu')
subdir('opencl')
