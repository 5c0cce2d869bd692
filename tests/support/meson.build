support_lib = static_library('support', files('data.c', 'skip.c'), dependencies: engine_dep)
support_dep = declare_dependency(link_with: support_lib, dependencies: engine_dep)

made_up_results = files('results.c')
video_support_deps = [gstdnn_private_dep, gst_check_dep, support_dep]
video_support_dep = declare_dependency(
  link_with: static_library('videosupport', 'video.c', made_up_results,
    dependencies: video_support_deps),
  dependencies: video_support_deps)

# Listed first among a program's dependencies, so that it comes before the loader.
clshim_lib = shared_library('clshim', 'clshim-faults.c',
  opencl_dep.found() ? ['clshim-calls.c', 'clshim-device.c', 'clshim-nvidia.c', 'clshim-wrong.c'] : [],
  c_args: '-DPTX_EMULATION="@0@"'.format(meson.current_source_dir() / 'ptx-emulation.cl'),
  include_directories: root_include,
  dependencies: [gio_dep, opencl_dep, threads_dep, cc.find_library('dl', required: false)])
clshim_dep = declare_dependency(link_with: clshim_lib)
fake_cuda_lib = shared_library('cuda', 'fake-cuda.c', soversion: '1',
  include_directories: root_include, dependencies: gio_dep)
hand_support = files('hands.c')
tiny_models = files('tiny.c')

# .ci/sanitize preloads it. Instrumented, its own atomics would order threads that nothing else does.
if get_option('b_sanitize') == 'thread'
  shared_library('tsan-glib', 'tsan-glib.c',
    dependencies: [gst_deps[0].partial_dependency(compile_args: true),
      cc.find_library('dl', required: false)],
    override_options: ['b_sanitize=none', 'b_lundef=false'])
endif
