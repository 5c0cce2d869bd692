test('outbox',
  executable('test-outbox', 'outbox.c', '../../gst/elements/publish/outbox.c',
    dependencies: engine_dep),
  suite: 'publish', env: test_env, protocol: 'tap')

test('mqtt-settings', executable('mqtt-settings', 'settings.c', dependencies: video_support_dep),
  suite: 'publish', env: test_env, depends: gstdnninfer_plugin, timeout: 300)

if mqtt_dep.found()
  test('mqtt',
    executable('mqtt', 'mqtt.c', 'publisher.c', 'resolver.c', 'server.c', export_dynamic: true,
      dependencies: [video_support_dep, mqtt_dep, cc.find_library('dl', required: false)]),
    suite: 'publish', env: test_env, depends: gstdnninfer_plugin, timeout: 900)
endif
