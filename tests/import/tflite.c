/* Generated TFLite files, and files that are no model at all. */
#include "src/graph/ops.h"
#include "tests/import/files.h"

enum { ADD = 0, CONV_2D = 3, FULLY_CONNECTED = 9, LSTM = 16, UNHEARD_OF = 999 };
enum { FLOAT32, FLOAT16, UINT8 = 3, INT8 = 9 };
enum { RELU6 = 3 };

/* A 2 x 2 filter of the halves 1, 2, -1 and 0.5, with same padding and ReLU6. */
static GString *conv_model(int channels) {
    static const guint16 filter[] = {0x3c00, 0x4000, 0xbc00, 0x3800};
    const TfliteTensor tensors[3] = {
        {.shape = {4, {1, 2, 2, channels}}},
        {FLOAT16, {4, {1, 2, 1, 2}}, .data = filter, .size = sizeof filter}};
    return tflite_model(tensors, (int[]){CONV_2D}, 1, (int[]){0, 1, 1, RELU6});
}

static void test_conv(void) {
    assert_computes(file_save("conv", conv_model(2)), NULL, (float[]){1, 2, 3, 4, 2, 1, -1, 0},
                    SHAPE(1, 2, 2, 1), (float[]){3.5f, 6, 4, 0});
    assert_refused(file_save("conv", conv_model(3)), NULL, DNN_ERROR_INVALID,
                   "node 't' (CONV_2D): conv: the filter is 1x2x1x2; expected Nx2x1x3");
}

/* The matrix is [0 2 0; 1 0 -1]. The result's range is -1 to 24.5. */
static GString *sparse_quantized_model(void) {
    static const gint8 values[] = {4, 2, -2};
    static const guint8 segments[] = {0, 1, 3}, indices[] = {1, 0, 2};
    const TfliteTensor tensors[3] = {
        {UINT8, {2, {2, 3}}, .scale = 0.25f, .zero_point = 100},
        {INT8, {2, {2, 3}}, values, sizeof values, 0.5f, 0, segments, indices},
        {UINT8, .scale = 0.1f, .zero_point = 10},
    };
    return tflite_model(tensors, (int[]){FULLY_CONNECTED}, 1, (int[4]){0});
}

static void test_sparse_and_quantized(void) {
    const char *path = file_save("dense.tflite", sparse_quantized_model());
    assert_computes(path, NULL, (float[]){108, 104, 96, 100, 255, 200}, SHAPE(2, 2),
                    (float[]){2, 3, 24.5f, -1});
    g_autoptr(DnnGraph) graph = dnn_import(path, NULL, NULL);
    g_assert_cmpint(dnn_graph_input(graph, 0)->type, ==, DNN_TYPE_UINT8);
    g_assert_cmpint(dnn_graph_output(graph, 0)->zero_point, ==, 10);
}

static void test_unsupported(void) {
    const TfliteTensor tensors[3] = {{.shape = {1, {1}}},
                                     {.data = &(float){1}, .size = sizeof(float)}};
    GString *model =
        tflite_model(tensors, (int[]){ADD, LSTM, UNHEARD_OF, LSTM}, 4, (int[]){5, 0, 0, 0});
    assert_refused(file_save("odd.tflite", model), NULL, DNN_ERROR_UNSUPPORTED,
                   "unsupported TFLite operators: ADD (fused activation 5), LSTM, builtin 999");
}

static void test_damage(void) {
    assert_survives_damage("conv.tflite", conv_model(2), NULL);
    GString *model = sparse_quantized_model();
    assert_survives_damage("dense.tflite", g_string_truncate(model, model->len - 1), NULL);
}

static void test_not_a_model(void) {
    static const char *const files[][2] = {
        {"", "an empty file"},
        {"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "Git LFS pointer"},
        {"\xef\xbb\xbf\r\n<!DOCTYPE html><html></html>", "HTML page"},
        {"404: Not Found\n", "this is text, not a model; it starts with '404: Not Found'"},
        {"PK\3\4data.pkl", "zip archive"},
    };
    static const char *const names[] = {"model.tflite", "MODEL.ONNX", "modèle 1.caffemodel"};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++)
        for (size_t name = 0; name < G_N_ELEMENTS(names); name++)
            assert_refused(file_save(names[name], g_string_new(files[i][0])), NULL,
                           DNN_ERROR_INVALID, files[i][1]);
    assert_refused(file_save("picture", g_string_new("\x89PNG\r\n\x1a\n")), NULL, DNN_ERROR_INVALID,
                   "not an ONNX, TFLite or Caffe model");
    assert_refused(g_get_user_data_dir(), NULL, DNN_ERROR_INVALID, "a folder");
    g_autofree char *missing = g_build_filename(g_get_user_data_dir(), "missing.onnx", NULL);
    assert_refused(missing, NULL, DNN_ERROR_NOT_FOUND, "No such file");
    assert_refused(file_save("cut.tflite", g_string_truncate(conv_model(2), 200)), NULL,
                   DNN_ERROR_INVALID, "cut short");
}

static void assert_detects(bool is_regular, const float boxes[12], const float classes[3],
                           const float scores[3]) {
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnGraph) graph =
        dnn_import(file_save("ssd.tflite", tflite_detector(is_regular)), NULL, &error);
    g_assert_no_error(error);
    float found[4][12];
    dnn_graph_evaluate(graph, (const float *[]){(float[]){1, 0.5f, 0, 1, 0.125f, 0.75f}},
                       (float *[]){found[0], found[1], found[2], found[3]});
    sample_assert_close(found[0], boxes, SHAPE(12));
    sample_assert_close(found[1], classes, SHAPE(3));
    sample_assert_close(found[2], scores, SHAPE(3));
    g_assert_cmpfloat(found[3][0], ==, 1 + is_regular);
    g_assert_cmpstr(g_hash_table_lookup(graph->metadata, "names"), ==, "[\"cat\",\"dog\"]");
}

static void test_detections(void) {
    assert_detects(false, (float[12]){0, 0.3f, 1, 0.8f}, (float[3]){1}, (float[3]){0.75f});
    assert_detects(true, (float[12]){0, 0.3f, 1, 0.8f, 0, 0.25f, 1, 0.75f}, (float[3]){1, 0},
                   (float[3]){0.75f, 0.5f});
}

static void assert_notes(GString *file, const char *key, const char *value) {
    g_autoptr(DnnGraph) graph = dnn_import(file_save("ssd.tflite", file), NULL, NULL);
    g_assert_true(g_pattern_match_simple(value, g_hash_table_lookup(graph->metadata, key)));
}

static void test_metadata(void) {
    static const char dictionary[] =
        "{'author': 'x', 'task': 'pose', 'imgsz': [1, 2], 'names': {0: 'a}', 1: \"b's\"}}";
    static const char *const entries[][2] = {
        {"task", "pose"}, {"imgsz", "[1, 2]"}, {"names", "{0: 'a}', 1: \"b's\"}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
        assert_notes(put_zip(tflite_bare_detector(false), "labels.txt", g_string_new(dictionary)),
                     entries[i][0], entries[i][1]);
    assert_notes(tflite_bare_detector(false), "metadata.fault", "labels.txt: *");
    assert_notes(tflite_detector(false), "input.std", "[255*]");
}

static void test_archive(void) {
    const char *path =
        file_save("bundle.task", put_zip(g_string_new(""), "net.tflite", conv_model(2)));
    assert_computes(path, &(DnnImportOptions){.member = "net.tflite"},
                    (float[]){1, 2, 3, 4, 2, 1, -1, 0}, SHAPE(1, 2, 2, 1),
                    (float[]){3.5f, 6, 4, 0});
    assert_refused(path, &(DnnImportOptions){.member = "other.tflite"}, DNN_ERROR_NOT_FOUND,
                   "other.tflite: no such file in the archive");
    GString *zeros = g_string_set_size(g_string_new(NULL), 1 << 22);
    memset(zeros->str, 0, zeros->len);
    assert_refused(file_save("bomb.task", put_zip(g_string_new(""), "net.tflite", zeros)),
                   &(DnnImportOptions){.member = "net.tflite"}, DNN_ERROR_LIMIT,
                   "unpacks to more than");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/tflite/conv", test_conv);
    g_test_add_func("/tflite/sparse-and-quantized", test_sparse_and_quantized);
    g_test_add_func("/tflite/unsupported", test_unsupported);
    g_test_add_func("/tflite/damage", test_damage);
    g_test_add_func("/tflite/not-a-model", test_not_a_model);
    g_test_add_func("/tflite/detections", test_detections);
    g_test_add_func("/tflite/metadata", test_metadata);
    g_test_add_func("/tflite/archive", test_archive);
    return g_test_run();
}
