# dnninfer and CLMemory, on tiny models, with the shim between the plugin and OpenCL.
rig_deps = [clshim_dep, video_support_dep, opencl_dep]
rig_lib = static_library('rig', 'rig.c', 'rig-crops.c', 'rig-hands.c', tiny_models, hand_support,
  dependencies: rig_deps)

infer_tests = ['blur-pairs', 'crops', 'formats', 'groups', 'hands', 'live', 'models', 'negotiation',
  'orientation', 'outcome', 'pipelining', 'resources', 'reuse', 'smoothing', 'sources', 'state',
  'streams']
if opencl_dep.found()
  infer_tests += ['contexts', 'example', 'fallback', 'memory', 'recovery']
endif
foreach name : infer_tests
  pacer = name == 'live' ? files('../../gst/elements/infer/pacer.c') : []
  program = executable('infer-' + name, name + '.c', pacer, link_with: rig_lib,
    dependencies: [rig_deps, name == 'state' ? model_files_dep : []])
  test('infer-' + name, program, args: name == 'example' ? adaptive_threshold : [],
    suite: 'infer', env: name == 'hands' ? hands_env : rig_env, depends: gstdnninfer_plugin, timeout: 600)
  if name in ['crops', 'fallback', 'orientation', 'resources', 'streams']
    test('infer-' + name + '-hands', program,
      suite: 'infer', env: hands_env, depends: gstdnninfer_plugin, timeout: 600)
  endif
endforeach

if opencl_dep.found()
  test('infer-cuda',
    executable('infer-cuda', 'cuda.c', 'fake-decoder.c', link_with: [rig_lib, fake_cuda_lib],
      dependencies: rig_deps),
    suite: 'infer', env: rig_env, depends: gstdnninfer_plugin, timeout: 600)
endif

test('infer-face-example', find_program('python3'), args: files('test_face_example.py'), protocol: 'tap',
  suite: 'infer', env: test_env, depends: gstdnninfer_plugin, timeout: 600)
