library_sources += files('allocator.c', 'context.c', 'pool.c')
if opencl_dep.found()
  library_sources += files('interop.c')
endif
shared_sources += files('cuda.c', 'deferred.c', 'frame.c', 'pixels.c', 'sharing.c')
