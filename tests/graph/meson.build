samples_dep = declare_dependency(
  link_with: static_library('samples', 'layers.c', 'samples.c', dependencies: engine_dep),
  dependencies: support_dep)

# The tables of cases leave out the members that are zero.
foreach name : ['graph', 'passes', 'patterns', 'plan']
  test(name,
    executable('test-' + name, name + '.c',
      c_args: '-Wno-missing-field-initializers',
      dependencies: samples_dep),
    env: test_env,
    protocol: 'tap',
    suite: 'graph',
    timeout: 300)
endforeach
