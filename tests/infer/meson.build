# dnninfer and CLMemory, on tiny models, with the shim between the plugin and OpenCL.
rig_deps = [clshim_dep, video_support_dep, opencl_dep]
rig_lib = static_library('rig', 'rig.c', 'rig-crops.c', 'rig-hands.c', tiny_models, hand_support,
  dependencies: rig_deps)

infer_tests = ['crops', 'formats', 'hands', 'live', 'models', 'negotiation', 'outcome', 'pipelining',
  'resources', 'reuse', 'smoothing', 'streams']
if opencl_dep.found()
  infer_tests += ['contexts', 'example', 'fallback', 'memory']
endif
foreach name : infer_tests
  pacer = name == 'live' ? files('../../gst/elements/infer/pacer.c') : []
  test('infer-' + name,
    executable('infer-' + name, name + '.c', pacer, link_with: rig_lib, dependencies: rig_deps),
    args: name == 'example' ? adaptive_threshold : [],
    suite: 'infer', env: test_env, depends: gstdnninfer_plugin, timeout: 600)
endforeach

test('infer-face-example', find_program('python3'), args: files('test_face_example.py'),
  suite: 'infer', env: test_env, depends: gstdnninfer_plugin, timeout: 600)
