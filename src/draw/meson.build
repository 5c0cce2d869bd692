draw_deps = [engine_dep, dependency('pangocairo')]
draw_lib = static_library('dnndraw',
  files('blur.c', 'canvas.c', 'caption.c', 'cover.c', 'labels.c', 'painter.c', 'sheet.c', 'tint.c',
    'trails.c', 'zones.c'),
  dependencies: draw_deps,
  pic: true)
draw_dep = declare_dependency(link_with: draw_lib, dependencies: draw_deps)
