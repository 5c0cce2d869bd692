caffe_proto = custom_target('caffe-proto',
  input: 'caffe.proto',
  output: ['caffe.pb-c.c', 'caffe.pb-c.h'],
  command: protoc_command)

engine_sources += [caffe_proto, files('caffe.c', 'layers.c', 'prototxt.c', 'ssd.c')]
