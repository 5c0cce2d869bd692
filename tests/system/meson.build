# The built programs, run as a user runs them.
camera = shared_module('camera', 'camera.c', 'camera-preload.c',
  include_directories: root_include,
  dependencies: [cc.find_library('dl', required: false), threads_dep])

python = find_program('python3')
foreach name : ['answers', 'camera', 'describe', 'devices', 'display', 'docs', 'fetch', 'field', 'hands',
    'init', 'install', 'layers', 'running', 'own_model', 'pictures', 'pipelines', 'run']
  test(name, python,
    args: ['-B', files('support.py'), 'test_' + name, meson.project_build_root()],
    suite: 'system', env: test_env, protocol: 'tap', timeout: 600,
    depends: [gstdnninfer_plugin, dnntool, dnntool_manual, camera, test_driver, clshim_lib])
endforeach

# test_install.py builds this against the installed files; here it gets the usual warnings.
executable('application', 'application.c', dependencies: gstdnn_dep)
