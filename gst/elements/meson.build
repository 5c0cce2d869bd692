element_sources = files(
  'composition.c',
  'display.c',
  'dnnoverlay.c',
  'dnnpublish.c',
  'handtestsrc.c',
  'json-line.c',
  'overlay.c',
  'plugin.c',
)

gstdnninfer_plugin = shared_library('gstdnninfer', element_sources,
  dependencies: [gstdnn_private_dep, draw_dep],
  install: true,
  install_dir: get_option('libdir') / 'gstreamer-1.0',
  install_rpath: '$ORIGIN/..')
