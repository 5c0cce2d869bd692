onnx_proto = custom_target('onnx-proto',
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: protoc_command)

engine_sources += [onnx_proto, files(
  'attributes.c',
  'onnx.c',
  'ops-image.c',
  'ops-layer.c',
  'ops-math.c',
  'ops-shape.c',
  'resize.c',
  'tensors.c',
)]
