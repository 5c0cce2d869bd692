checker_sources = files(
  'check.c',
  'convolutions.c',
  'graphs.c',
  'operators.c',
  'pictures.c',
  'selections.c',
  'targets_cpu.c',
)

# The tables of cases leave out the members that are zero.
checker = executable('check-kernels', checker_sources,
  c_args: '-Wno-missing-field-initializers',
  dependencies: engine_dep)

foreach level : cpu_levels.keys()
  test('kernels-' + level, checker,
    args: '/cpu-' + level + '*',
    env: test_env,
    protocol: 'tap',
    suite: 'kernels',
    timeout: 900)
endforeach

test('picture-reference',
  executable('test-picture-reference', 'picture-reference.c', dependencies: engine_dep),
  env: test_env,
  protocol: 'tap',
  suite: 'kernels')
