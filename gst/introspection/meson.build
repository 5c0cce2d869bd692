# The scanner runs a program that links the library, which neither a cross build nor a sanitizer's
# runtime allows.
introspection = get_option('introspection').require(
  not meson.is_cross_build() and get_option('b_sanitize') == 'none',
  error_message: 'introspection needs a native build without sanitizers')
gir_scanner = find_program('g-ir-scanner', required: introspection)
gir_dep = dependency('gobject-introspection-1.0', required: introspection)

if gir_scanner.found() and gir_dep.found()
  gstdnn_typelib = import('gnome').generate_gir(gstdnn_lib,
    sources: public_headers,
    namespace: 'GstDnn',
    nsversion: '1.0',
    identifier_prefix: 'GstDnn',
    symbol_prefix: 'gst_dnn',
    export_packages: 'gstreamer-dnn-1.0',
    header: 'gst/dnn/dnn.h',
    includes: ['Gst-1.0', 'GstVideo-1.0'],
    include_directories: gst_include,
    dependencies: gst_deps,
    extra_args: ['--quiet', '--add-init-section=extern void gst_init(int *, char ***); g_setenv("GST_REGISTRY_DISABLE", "yes", TRUE); gst_init(NULL, NULL);'],
    fatal_warnings: get_option('werror'),
    install: true)[1]
endif
