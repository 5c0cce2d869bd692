foreach name : ['dnnoverlay', 'dnnpublish', 'handtestsrc', 'overlay']
  test(name, executable(name, name + '.c', dependencies: video_support_dep),
    suite: 'elements', env: test_env, depends: gstdnninfer_plugin, timeout: 300)
endforeach
