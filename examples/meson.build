if opencl_dep.found()
  adaptive_threshold = executable('adaptive-threshold', 'adaptive-threshold.c',
    dependencies: [gstdnn_dep, opencl_dep])
endif
pinch = executable('pinch', 'pinch.c', dependencies: [gstdnn_dep, math_dep])
