foreach name : ['cpu', 'cpu-threads']
  test('backend-' + name, executable('test-' + name, name + '.c', dependencies: support_dep),
    env: test_env,
    protocol: 'tap',
    suite: 'backend',
    timeout: 600)
endforeach
