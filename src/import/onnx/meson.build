onnx_proto = custom_target('onnx-proto',
  input: 'onnx.proto',
  output: ['onnx.pb-c.c', 'onnx.pb-c.h'],
  command: protoc_command)

engine_sources += [onnx_proto, files(
  'attributes.c',
  'einsum.c',
  'lists.c',
  'onnx.c',
  'ops-image.c',
  'ops-index.c',
  'ops-layer.c',
  'ops-math.c',
  'ops-quantized.c',
  'ops-sequence.c',
  'ops-shape.c',
  'order.c',
  'resize.c',
  'tensors.c',
)]
