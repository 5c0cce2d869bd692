project('gst-dnninfer', 'c',
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>= 0.61',
  default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
root_include = include_directories('.')

math_dep = cc.find_library('m')
threads_dep = dependency('threads')
gio_dep = dependency('gio-2.0', version: '>= 2.68')
json_dep = dependency('json-glib-1.0', version: '>= 1.6')
opencl_dep = dependency('OpenCL', required: get_option('opencl'))
mqtt_dep = dependency('libmosquitto', version: '>= 2.0', required: get_option('mqtt'))
analytics_dep = dependency('gstreamer-analytics-1.0', version: '>= 1.24', required: get_option('analytics'))
gst_deps = []
foreach name : ['gstreamer-1.0', 'gstreamer-base-1.0', 'gstreamer-video-1.0']
  gst_deps += dependency(name, version: '>= 1.20')
endforeach

library_dir = get_option('prefix') / get_option('libdir')
manifest_dir = get_option('prefix') / get_option('datadir') / 'dnninfer' / 'models'
installed_rpath = get_option('prefix') == '/usr' ? '' : library_dir

config = configuration_data()
config.set_quoted('PACKAGE', meson.project_name())
config.set_quoted('DNN_VERSION', meson.project_version())
config.set_quoted('DNN_MANIFEST_DIR', manifest_dir)
config.set10('DNN_HAVE_OPENCL', opencl_dep.found())
config.set10('DNN_HAVE_MQTT', mqtt_dep.found())
config.set10('DNN_HAVE_ANALYTICS', analytics_dep.found())
configure_file(output: 'config.h', configuration: config)

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCL_TARGET_OPENCL_VERSION=120',
  '-fvisibility=hidden',
  language: 'c')
if cc.get_id() == 'clang' and cc.version().version_compare('< 15')
  # It takes a g_autoptr that is only there to be freed for an unused variable.
  add_project_arguments('-Wno-unused-variable', language: 'c')
endif

subdir('kernels')
subdir('src')
subdir('gst')
subdir('apps/dnntool')
subdir('models')
if not meson.is_subproject() or get_option('tests').enabled()
  subdir('examples')
  subdir('tests')
endif

doc_dir = get_option('datadir') / 'doc' / meson.project_name()
install_data('README.md', 'LICENSE', install_dir: doc_dir)
install_subdir('docs', install_dir: doc_dir)

# GStreamer and GObject introspection search only their own prefix, and the dynamic linker finds a
# library in /usr/local only through its cache.
register = get_option('register').disable_auto_if(
  get_option('prefix') != '/usr/local' or meson.is_cross_build() or meson.is_subproject())
if register.allowed()
  links = {'gstreamer-1.0/libgstdnninfer.so': gst_deps[0].get_variable('pluginsdir')}
  if is_variable('gstdnn_typelib')
    links += {'girepository-1.0/GstDnn-1.0.typelib':
      dependency('gobject-introspection-1.0').get_variable('typelibdir')}
  endif
  foreach file, folder : links
    if folder != library_dir / file.split('/')[0]
      install_symlink(file.split('/')[1], pointing_to: library_dir / file, install_dir: folder)
    endif
  endforeach
  meson.add_install_script('sh', '-c',
    '[ -n "$DESTDIR" ] || [ "$(id -u)" != 0 ] || PATH=$PATH:/sbin ldconfig')
endif
