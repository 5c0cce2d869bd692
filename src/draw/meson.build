draw_dep = declare_dependency()
