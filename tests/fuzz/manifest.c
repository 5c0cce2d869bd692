/* An input is a manifest, and then a line for each stage's network, as in "image 1 8 8 3,boxes 1 9
 * 4". The networks' outputs are noise, which the decoders have to make sense of. */
#include <math.h>

#include "src/graph/passes/passes.h"
#include "src/model/labels.h"
#include "tests/fuzz/target.h"
#include "tests/model/fixture.h"

#define MOST_VALUES (1 << 15)
#define MOST_PORTS 16
#define MOST_SIDE 128

static bool read_port(char **words, DnnShape *shape) {
    guint64 count = 1, size = 0;
    for (*shape = (DnnShape){0}; words[0] && words[1 + shape->rank]; shape->rank++) {
        if (shape->rank == DNN_MAX_RANK ||
            !g_ascii_string_to_unsigned(words[1 + shape->rank], 10, 1, MOST_VALUES / count, &size,
                                        NULL))
            return false;
        shape->dims[shape->rank] = (int)size;
        count *= size;
    }
    return shape->rank > 0;
}

static float *make_noise(GRand *random, size_t count) {
    static const float scales[] = {1, 1, 1, 8, 100, 3e9f, 3e38f};
    static const float odd[] = {0, 1, -1, NAN, INFINITY, -INFINITY, 1e-40f, 3e9f, -3e38f};
    float scale = scales[g_rand_int_range(random, 0, G_N_ELEMENTS(scales))];
    int odds = G_N_ELEMENTS(odd) * (g_rand_boolean(random) ? 4 : 1000);
    float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++) {
        guint choice = g_rand_int_range(random, 0, odds);
        values[i] = choice < G_N_ELEMENTS(odd)
                        ? odd[choice]
                        : scale * (float)g_rand_double_range(random, -0.2, 1);
    }
    return values;
}

static DnnGraph *make_graph(const char *line, GRand *random) {
    g_auto(GStrv) ports = g_strsplit(line, ",", MOST_PORTS);
    g_autoptr(DnnGraph) graph = NULL;
    for (char **port = ports; *port; port++) {
        g_auto(GStrv) words = g_strsplit(*port, " ", -1);
        DnnShape shape;
        if (!read_port(words, &shape))
            return NULL;
        if (graph) {
            g_autofree float *values = make_noise(random, dnn_shape_count(&shape));
            fixture_output(graph, words[0], shape, values);
        } else {
            graph = fixture_graph(CLAMP(shape.dims[2], 1, MOST_SIDE),
                                  CLAMP(shape.dims[1], 1, MOST_SIDE));
        }
    }
    bool is_whole = graph && graph->outputs->len && dnn_graph_optimize(graph, NULL);
    return is_whole ? g_steal_pointer(&graph) : NULL;
}

static void check_object(const DnnResults *results, const DnnObject *object) {
    g_assert_true(isfinite(object->confidence) && g_utf8_validate(object->label, -1, NULL));
    g_assert_true(object->box.x0 >= 0 && object->box.x1 <= (float)results->width);
    g_assert_true(object->box.y0 >= 0 && object->box.y1 <= (float)results->height);
    for (int i = 0; object->skeleton && i < object->skeleton->n_points; i++) {
        const DnnKeypoint *point = &object->keypoints[i];
        g_assert_true(isfinite(point->x) && isfinite(point->y) && isfinite(point->z) &&
                      isfinite(point->confidence));
    }
    if (object->mask)
        g_free(dnn_object_render_mask(object));
}

/* The second frame follows what the first has found. */
static void run(DnnModel *model) {
    DnnCarried carried = {0};
    for (int frame = 0; frame < 1 + model->carries; frame++) {
        DnnJob job = fixture_job(21, 13);
        job.carried = &carried;
        job.limits.max_detections = 5;
        g_autoptr(DnnResults) results = fixture_run(model, &job);
        for (guint i = 0; i < results->objects->len; i++)
            check_object(results, dnn_results_object(results, i));
    }
    dnn_carried_clear(&carried);
}

/* Takes the manifest. */
static void bind_and_run(DnnManifest *owned, const char *networks) {
    g_autoptr(DnnManifest) manifest = owned;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(networks));
    g_autoptr(GPtrArray) graphs = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_graph_unref);
    g_auto(GStrv) lines = g_strsplit(networks, "\n", -1);
    for (int i = 0; i < manifest->n_stages; i++) {
        DnnGraph *graph = lines[i] ? make_graph(lines[i], random) : NULL;
        if (!graph)
            return;
        g_ptr_array_add(graphs, graph);
        /* No input may make the fuzzer open a file of the machine's. */
        g_clear_pointer(&manifest->stages[i].labels_file, g_free);
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnModel) model =
        dnn_model_new(g_steal_pointer(&manifest), (DnnGraph **)graphs->pdata, NULL, &error);
    target_check_outcome(model, error);
    if (model)
        run(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint8_t *rest;
    size_t rest_size, length = target_split(data, size, &rest, &rest_size);
    g_autofree char *path = target_save("model.json", data, length);
    g_autofree char *networks = g_strndup((const char *)rest, rest_size);
    g_autoptr(GError) error = NULL;
    DnnManifest *manifest = dnn_manifest_load(path, &error);
    target_check_outcome(manifest, error);
    if (manifest) {
        bind_and_run(manifest, networks);
    } else if (!rest_size) {
        g_clear_error(&error);
        g_autoptr(GPtrArray) labels = dnn_labels_read(path, &error);
        target_check_outcome(labels, error);
    }
    return 0;
}
