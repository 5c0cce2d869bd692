if opencl_dep.found()
  engine_deps += opencl_dep
  engine_sources += opencl_kernel_sources
  engine_sources += files(
    'backend.c',
    'blur.c',
    'calls.c',
    'choice.c',
    'context.c',
    'conv.c',
    'device.c',
    'estimate.c',
    'frames.c',
    'general.c',
    'join.c',
    'layer.c',
    'network.c',
    'probe.c',
    'profile.c',
    'program.c',
    'request.c',
    'select.c',
    'step.c',
    'surface.c',
    'trace.c',
    'tuner.c',
    'upload.c',
    'variant.c',
    'walk.c',
    'weights.c',
  )
else
  engine_sources += files('absent.c')
endif
