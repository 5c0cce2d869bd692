foreach name : ['api', 'transform']
  test(name, executable(name, name + '.c', dependencies: video_support_dep),
    suite: 'meta', env: test_env, timeout: 300)
endforeach
