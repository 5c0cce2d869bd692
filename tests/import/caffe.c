/* Generated Caffe models. */
#include "tests/import/files.h"

static GString *put_blob(GString *layer, int field, const float *values, size_t count) {
    return put_message(layer, field, put_bytes(NULL, 5, values, count * sizeof *values));
}

/* The layer "conv" has the weights 1, 2, 3 and the bias -10, in today's format or the old one. */
static GString *conv_weights(bool is_old) {
    GString *layer = put_text(NULL, is_old ? 4 : 1, "conv");
    put_blob(put_blob(layer, is_old ? 6 : 7, (float[]){1, 2, 3}, 3), is_old ? 6 : 7, (float[]){-10},
             1);
    return put_message(NULL, is_old ? 2 : 100, layer);
}

static const char *save_model(const char *definition) {
    file_save("net.prototxt", g_string_new(definition));
    return file_save("net.caffemodel", conv_weights(false));
}

/* The input's size is a placeholder, as in OpenPose's definitions. */
static const char conv_definition[] =
    "input: 'image' input_dim: 1 input_dim: 3 input_dim: 1 input_dim: 1\n"
    "layer { name: 'conv' type: 'Convolution' bottom: 'image' top: 'x'\n"
    "  convolution_param { num_output: 1 kernel_size: 1 weight_filler { type: 'xavier' } } }\n"
    "layer { type: 'ReLU' bottom: 'x' top: 'x' relu_param { negative_slope: 0.5 } }\n"
    "layer { type: 'Accuracy' bottom: 'x' top: 'loss' include { phase: TRAIN } }\n"
    "layer { type: 'Pooling' bottom: 'x' top: 'y'\n"
    "  pooling_param { pool: AVE kernel_h: 1 kernel_w: 2 stride: 2 } }";

static const DnnImportOptions three_pixels = {.width = 3, .height = 1};
static const float pixels[] = {0, 0, 0, 3, 3, 3, 1, 1, 1};

static void test_chosen_size(void) {
    const char *path = save_model(conv_definition);
    assert_computes(path, &three_pixels, pixels, SHAPE(1, 1, 1, 2), (float[]){1.5f, -2});
    assert_refused(path, NULL, DNN_ERROR_INVALID, "input 'image' is open");
    path = file_save("net.prototxt", g_string_new(conv_definition));
    assert_computes(path, &three_pixels, pixels, SHAPE(1, 1, 1, 2), (float[]){1.5f, -2});
}

static void test_old_format_saved_on_windows(void) {
    g_autofree char *definition = g_strdup(file_save(
        "deploy.txt",
        g_string_new(
            "\xef\xbb\xbf# comment\r\ninput: \"data\"\r\ninput_shape: { dim: [10, 3] }\r\n"
            "layers {\r\n\tname: \"conv\" type: INNER_PRODUCT bottom: \"data\" top: \"y\"\r\n"
            "\tinner_product_param { num_output: 1 }\r\n}\r\n\r\n")));
    assert_computes(file_save("weights", conv_weights(true)),
                    &(DnnImportOptions){.definition = definition}, (float[]){1, 2, 3}, SHAPE(1, 1),
                    (float[]){4});
}

/* Three priors of 2 x 2 pixels, on the cells of a 3 x 1 map. Each cell has four offsets and the
 * scores of the background and two classes. */
static const char ssd_definition[] =
    "layer { type: 'Input' top: 'x' input_param { shape { dim: [1, 7, 1, 3] } } }\n"
    "layer { type: 'PriorBox' bottom: 'x' bottom: 'x' top: 'priors'\n"
    "  prior_box_param { min_size: 2 variance: [0.1, 0.1, 0.2, 0.2] img_size: 10 step: 1 } }\n"
    "layer { type: 'Permute' bottom: 'x' top: 'x' permute_param { order: [0, 2, 3] } }\n"
    "layer { type: 'Slice' bottom: 'x' top: 'offsets' top: 'scores'\n"
    "  slice_param { axis: 3 slice_point: 4 } }\n"
    "layer { type: 'DetectionOutput' bottom: 'offsets' bottom: 'scores' bottom: 'priors' top: 'y'\n"
    "  detection_output_param { num_classes: 3 nms_param { nms_threshold: 0.3 top_k: 9 }\n"
    "    code_type: CENTER_SIZE keep_top_k: 4 confidence_threshold: 0.2 } }";

static void test_ssd(void) {
    const float input[3][7] = {{0, 0, 0, 0, 1, 0.6f, 0.1f},
                               {0, 0, 0, 0, 1, 0.5f, 0.9f},
                               {5, 0, 0, 5 * (float)G_LN2, 1, 0.7f, 0.1f}};
    const float expected[4][7] = {
        {0, 1, 0.7f, 0.25f, -0.15f, 0.45f, 0.25f},
        {0, 1, 0.6f, -0.05f, -0.05f, 0.15f, 0.15f},
        {0, 2, 0.9f, 0.05f, -0.05f, 0.25f, 0.15f},
        {-1},
    };
    assert_computes(save_model(ssd_definition), NULL, (const float *)input, SHAPE(1, 1, 4, 7),
                    (const float *)expected);
}

static void test_refusals(void) {
    assert_refused(file_save("alone.caffemodel", conv_weights(false)), NULL, DNN_ERROR_NOT_FOUND,
                   "alone.prototxt");
    assert_refused(save_model("layer {\n  name 'x'\n}"), NULL, DNN_ERROR_INVALID,
                   "line 2: found 'x'; expected ':' or '{'");
    assert_refused(save_model("a{a{a{a{a{a{a{a{a{a{a{a{a{a{a{a{a{"), NULL, DNN_ERROR_LIMIT, "nest");
    assert_refused(
        save_model(
            "input: 'x' input_dim: [1, 3, 2, 2] layer { type: 'Python' top: 'p' }"
            "layer { type: 'Dropout' bottom: 'x' top: 'y' dropout_param { scale_train: false } }"),
        NULL, DNN_ERROR_UNSUPPORTED, "Python, Dropout (field scale_train)");
    assert_refused(save_model("input: 'x' input_dim: [1, 3, 2, 2] layer { name: 'other' type: "
                              "'PReLU' bottom: 'x' top: 'y' }"),
                   NULL, DNN_ERROR_INVALID, "node 'other' (PReLU): the .caffemodel has 0 blobs");
}

static void test_damage(void) {
    save_model(conv_definition);
    assert_survives_damage("net.caffemodel", conv_weights(false), &three_pixels);
    save_model(conv_definition);
    assert_survives_changes("net.prototxt", g_string_new(conv_definition), &three_pixels);
    assert_survives_changes("net.prototxt", g_string_new(ssd_definition), NULL);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/caffe/chosen-size", test_chosen_size);
    g_test_add_func("/caffe/old-format-saved-on-windows", test_old_format_saved_on_windows);
    g_test_add_func("/caffe/ssd", test_ssd);
    g_test_add_func("/caffe/refusals", test_refusals);
    g_test_add_func("/caffe/damage", test_damage);
    return g_test_run();
}
