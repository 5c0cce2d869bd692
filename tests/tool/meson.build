test('dnntool',
  executable('test-dnntool', 'commands.c',
    c_args: ['-DDNNTOOL="@0@"'.format(dnntool.full_path()), '-Wno-missing-field-initializers'],
    dependencies: model_files_dep),
  depends: dnntool,
  env: test_env,
  protocol: 'tap',
  suite: 'tool',
  timeout: 120)
