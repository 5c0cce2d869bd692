# The built programs, run as a user runs them.
camera = shared_module('camera', 'camera.c', 'camera-preload.c',
  include_directories: root_include,
  dependencies: [cc.find_library('dl', required: false), threads_dep])

python = find_program('python3')
foreach name : ['camera', 'devices', 'display', 'fetch', 'hands', 'install', 'own_model', 'run']
  test(name, python,
    args: ['-B', files('support.py'), 'test_' + name, meson.project_build_root()],
    suite: 'system', env: test_env, depends: [gstdnninfer_plugin, dnntool, camera, test_driver], timeout: 600)
endforeach

# test_install.py builds this against the installed files; here it gets the usual warnings.
executable('application', 'application.c', dependencies: gstdnn_dep)
