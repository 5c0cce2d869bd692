engine_sources = cpu_kernel_sources
engine_deps = [gio_dep, json_dep, math_dep, threads_dep]

subdir('graph')
subdir('import')
subdir('backend')
subdir('vision')

engine_lib = static_library('dnnengine', engine_sources,
  include_directories: root_include,
  dependencies: engine_deps,
  link_with: cpu_level_libs,
  pic: true)
engine_dep = declare_dependency(
  link_with: engine_lib,
  include_directories: root_include,
  dependencies: engine_deps)

subdir('draw')
subdir('tool')
