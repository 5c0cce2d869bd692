test('dnntool',
  executable('test-dnntool', 'commands.c',
    c_args: ['-DDNNTOOL="@0@"'.format(dnntool.full_path()), '-Wno-missing-field-initializers'],
    dependencies: model_files_dep),
  depends: dnntool,
  env: test_env,
  protocol: 'tap',
  suite: 'tool',
  timeout: 120)

# For tests/system/test_devices.py.
test_driver = []
if opencl_dep.found()
  test_driver = shared_module('driver', 'driver.c',
    c_args: '-Wno-unused-parameter',
    dependencies: opencl_dep.partial_dependency(compile_args: true, includes: true))
endif
