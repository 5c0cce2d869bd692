opencl_kernel_sources = custom_target('opencl-sources',
  input: files('embed.py', 'activation.cl', 'blend.cl', 'conv.cl', 'depthwise.cl', 'epilogue.cl',
    'general.cl', 'picture.cl', 'sample.cl', 'select.cl', 'tensor.cl'),
  output: 'sources.c',
  command: [find_program('python3'), '@INPUT@'],
  capture: true)
