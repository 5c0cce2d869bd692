# .ci/analytics runs these against a newer GStreamer as well.
meta_tests = {'api': [], 'foreign': [], 'transform': []}
if analytics_dep.found()
  meta_tests += {'analytics': tiny_models}
endif
foreach name, more_sources : meta_tests
  test(name, executable(name, name + '.c', more_sources, dependencies: [video_support_dep, analytics_dep]),
    suite: 'meta', env: test_env, depends: gstdnninfer_plugin, timeout: 300)
endforeach
