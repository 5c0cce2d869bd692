test('onnx-conformance',
  executable('test-onnx-conformance', 'conformance.c', onnx_proto[1], dependencies: engine_dep),
  env: test_env,
  protocol: 'tap',
  suite: 'import',
  timeout: 900)
