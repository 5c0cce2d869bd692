#include "tests/fuzz/target.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/backend/cpu/cpu.h"
#include "src/base/shape.h"
#include "src/graph/ops.h"

#define MOST_WORK (1 << 17)

static char *folder;

#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
/* GLib leaks its table of interned strings on purpose whenever that grows. It has no frame
 * pointers, so no suppression could tell this leak from others; the fuzzers keep their own. */
__attribute__((visibility("default"))) const char *g_intern_string(const char *string) {
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(4096);
    return string ? g_string_chunk_insert_const(strings, string) : NULL;
}
#endif

size_t target_split(const uint8_t *data, size_t size, const uint8_t **rest, size_t *rest_size) {
    const uint8_t *separator = memchr(data, TARGET_SEPARATOR, size);
    *rest = separator ? separator + 1 : data + size;
    *rest_size = data + size - *rest;
    return separator ? (size_t)(separator - data) : size;
}

static void remove_folder(void) {
    g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
    for (const char *name; names && (name = g_dir_read_name(names));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        g_unlink(path);
    }
    g_rmdir(folder);
}

char *target_save(const char *name, const uint8_t *data, size_t size) {
    if (!folder) {
        g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
        folder = g_dir_make_tmp("dnninfer-fuzz-XXXXXX", NULL);
        g_assert_true(folder && atexit(remove_folder) == 0);
    }
    char *path = g_build_filename(folder, name, NULL);
    g_unlink(path);
    g_assert_true(g_file_set_contents_full(path, (const char *)data, (gssize)size,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

void target_check_outcome(bool has_result, const GError *error) {
    g_assert_true(has_result ? !error : error && g_utf8_validate(error->message, -1, NULL));
}

static bool is_quick(const DnnGraph *graph) {
    guint64 work = 0;
    for (guint i = 0; i < graph->inputs->len; i++)
        work += dnn_shape_count(&dnn_graph_input(graph, i)->shape);
    for (guint i = 0; i < graph->nodes->len; i++)
        work += dnn_node_work(dnn_graph_node(graph, i));
    return work < MOST_WORK;
}

static void run(DnnNetwork *network) {
    static float values[MOST_WORK], results[MOST_WORK];
    const DnnGraph *graph = dnn_network_graph(network);
    g_autoptr(DnnRequest) request = dnn_request_new(network, 1, NULL);
    g_assert_nonnull(request);
    for (guint i = 0; i < graph->inputs->len; i++) {
        for (size_t at = 0; at < dnn_shape_count(&dnn_graph_input(graph, i)->shape); at++)
            values[at] = (float)(at * 7 % 11) - 3;
        g_assert_true(dnn_request_write(request, 0, (int)i, values, NULL));
    }
    g_assert_true(dnn_request_run(request, 1, NULL));
    for (guint i = 0; i < graph->outputs->len; i++)
        g_assert_true(dnn_request_read(request, 0, (int)i, results, NULL));
}

void target_load_model(const char *path) {
    static DnnBackend *backend;
    if (!backend)
        backend = dnn_cpu_backend_new(&(DnnBackendOptions){.threads = 1}, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnGraph) graph = dnn_import(path, NULL, &error);
    if (error && strstr(error->message, "is open")) {
        g_clear_error(&error);
        graph = dnn_import(path, &(DnnImportOptions){.width = 7, .height = 5}, &error);
    }
    g_autoptr(DnnNetwork) network = graph ? dnn_network_new(backend, graph, &error) : NULL;
    target_check_outcome(network, error);
    if (network && is_quick(graph))
        run(network);
}
