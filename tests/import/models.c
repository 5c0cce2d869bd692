/* Real models, and the table of operators in the docs. */
#include <string.h>

#include "src/graph/ops.h"
#include "src/graph/plan.h"
#include "tests/import/files.h"
#include "tests/support/data.h"
#include "tests/support/skip.h"

/* NULL, with the test skipped, without the data. */
static DnnGraph *load(const char *relative, const DnnImportOptions *options) {
    g_autofree char *path = test_data_path(relative);
    g_autoptr(GError) error = NULL;
    if (!path) {
        test_skip("data", "DNNINFER_TEST_DATA is not set");
        return NULL;
    }
    DnnGraph *graph = dnn_import(path, options, &error);
    g_assert_no_error(error);
    return graph;
}

typedef struct {
    const char *path;
    double millions; /* of multiply-adds, counted from the file's own layers */
    int transpositions;
    int side; /* where it is open */
} Model;

static const Model models[] = {
    {"hand/models/palm_detection_lite.tflite", 283.2},
    {"hand/models/palm_detection_full.tflite", 337.3},
    {"hand/models/hand_landmark_lite.tflite", 145.6},
    {"hand/models/hand_landmark_full.tflite", 331.0},
    {"zoo/models/deeplabv3_dm05_uint8.tflite", 867.5},
    {"zoo/models/mobilenet_v2_224_int8.tflite", 300.8},
    {"zoo/models/mtcnn_onet.caffemodel", 12.9, 1}, /* its dense layer reads NCHW */
    {"zoo/models/ultraface_rfb320.caffemodel", 100.4},
    {"zoo/models/ultraface_rfb320.onnx", 100.4},
    {"zoo/models/yolox_nano.onnx", 522.6},
    {"zoo/models/yuface_ssd_v1.caffemodel", 96.2},
    {"zoo/models/yunet_n_320.onnx", 135.6},
    {"zoo/models/yunet_n_320_qdq.onnx", 135.6},
    {"zoo/models/yunet_n_dynamic.onnx", 135.6, 0, 320},
};

static void test_model(gconstpointer data) {
    const Model *model = data;
    g_autoptr(DnnGraph) graph =
        load(model->path, &(DnnImportOptions){.width = model->side, .height = model->side});
    if (!graph)
        return;
    guint64 multiply_adds = 0;
    int transpositions = 0;
    for (guint i = 0; i < graph->nodes->len; i++) {
        multiply_adds += dnn_node_multiply_adds(dnn_graph_node(graph, i));
        transpositions += dnn_graph_node(graph, i)->op == DNN_OP_TRANSPOSE;
    }
    g_assert_cmpfloat_with_epsilon((double)multiply_adds / 1e6, model->millions, 0.05);
    g_assert_cmpint(transpositions, ==, model->transpositions);

    g_autoptr(DnnPlan) plan =
        dnn_plan_new(graph, &(DnnPlanOptions){.alignment = 64, .view_alignment = 1}, NULL);
    double arena = (double)plan->blocks[0] / (double)plan->live_peak;
    g_test_message("the arena is %.3f times the most that is alive at once", arena);
    g_assert_cmpfloat(arena, <=, 1.1);
}

/* The ONNX file decodes its boxes, so only its scores compare. */
static void test_formats_agree(void) {
    static const char *const paths[] = {"zoo/models/ultraface_rfb320.tflite",
                                        "zoo/models/ultraface_rfb320.caffemodel",
                                        "zoo/models/ultraface_rfb320.onnx"};
    const float tolerance = 2e-3f; /* the conversions rounded the weights differently */
    enum { PRIORS = 4420 };
    static float results[3][2][PRIORS * 4];
    g_autofree float *image = NULL;
    for (int i = 0; i < 3; i++) {
        g_autoptr(DnnGraph) graph = load(paths[i], NULL);
        if (!graph)
            return;
        image = image ? image : sample_values(graph);
        dnn_graph_evaluate(graph, (const float *[]){image},
                           (float *[]){results[i][0], results[i][1]});
    }
    for (int i = 0; i < PRIORS * 4; i++) {
        g_assert_cmpfloat_with_epsilon(results[1][0][i], results[0][0][i], tolerance);
        g_assert_cmpfloat_with_epsilon(results[1][1][i / 2], results[0][1][i / 2], tolerance);
        g_assert_cmpfloat_with_epsilon(results[2][0][i / 2], results[0][1][i / 2], tolerance);
    }
}

/* The names in backquotes in one column of the table under "## Operators", sorted. */
static GList *documented_operators(int column) {
    g_autofree char *page = NULL;
    g_assert_true(g_file_get_contents(MODELS_PAGE, &page, NULL, NULL));
    const char *section = strstr(page, "\n## Operators\n");
    g_auto(GStrv) lines = g_strsplit(section ? strchr(section, '|') : "", "\n", -1);
    GList *names = NULL;
    for (char **line = lines; *line && **line == '|'; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "|", -1);
        g_auto(GStrv) pieces = g_strsplit(cells[1 + column], "`", -1);
        for (guint i = 1; i < g_strv_length(pieces); i += 2)
            names = g_list_prepend(names, g_strdup(pieces[i]));
    }
    return g_list_sort(names, (GCompareFunc)strcmp);
}

static void test_docs_list_operators(void) {
    static const char *const formats[] = {"ONNX", "TFLite", "Caffe"};
    for (int i = 0; i < 3; i++) {
        g_autoptr(GList) real = dnn_import_list_operators(formats[i]);
        GList *documented = documented_operators(1 + i);
        for (const GList *a = documented, *b = real; a || b; a = g_list_next(a), b = g_list_next(b))
            g_assert_cmpstr(a ? a->data : NULL, ==, b ? b->data : NULL);
        g_list_free_full(documented, g_free);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(models); i++) {
        g_autofree char *name = g_strconcat("/models", strrchr(models[i].path, '/'), NULL);
        g_test_add_data_func(name, &models[i], test_model);
    }
    g_test_add_func("/models/formats-agree", test_formats_agree);
    g_test_add_func("/models/docs-list-operators", test_docs_list_operators);
    return g_test_run();
}
