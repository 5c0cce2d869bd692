executable('bench-mot', 'bench-mot.c', 'clear-mot.c', dependencies: video_support_dep)
benchmark('tracker', executable('bench-tracker', 'bench-tracker.c', dependencies: video_support_dep),
  env: test_env, depends: gstdnninfer_plugin, timeout: 0)
