support_lib = static_library('support', files('data.c'), dependencies: engine_dep)
support_dep = declare_dependency(link_with: support_lib, dependencies: engine_dep)
