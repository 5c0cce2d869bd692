benchmark('streams',
  executable('bench-streams', 'streams.c', 'feed.c', hand_support,
    dependencies: [clshim_dep, gstdnn_private_dep, support_dep]),
  env: test_env, depends: gstdnninfer_plugin, timeout: 0)
