engine_sources += files('backend.c', 'cache.c', 'choose.c', 'frame.c', 'tail.c')

subdir('cpu')
subdir('opencl')
subdir('verify')
