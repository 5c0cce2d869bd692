foreach name : ['counters', 'retry']
  test('runtime-' + name, executable('runtime-' + name, name + '.c', dependencies: engine_dep),
    suite: 'runtime', env: test_env, protocol: 'tap')
endforeach
