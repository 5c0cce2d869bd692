/* Writes the first inputs of the fuzzers into the folders tflite, onnx, caffe, description and
 * zones of the current one: a zone file, descriptions, and small models that load, of as many
 * operators as it can. */
#include <glib/gstdio.h>

#include "src/tracking/zone-file.h"
#include "tests/fuzz/target.h"
#include "tests/import/files.h"

#define ONNX_CASES "/usr/share/libonnx-testdata/data/node"
#define MOST_BYTES 4096
#define N_TFLITE_CODES 160

/* Frees `content`. Says whether the model at `model` loaded, or at the seed's own path if NULL. */
static bool keep_if_it_loads(const char *format, GString *content, const char *model) {
    g_autofree char *path = g_strdup_printf("%s/seed-%08x", format, g_string_hash(content));
    g_assert_true(g_file_set_contents_full(path, content->str, (gssize)content->len,
                                           G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    g_autoptr(DnnGraph) graph =
        content->len <= MOST_BYTES ? dnn_import(model ? model : path, NULL, NULL) : NULL;
    if (!graph)
        g_unlink(path);
    g_string_free(content, TRUE);
    return graph;
}

enum { FLOAT32, FLOAT16, INT32, UINT8, INT8 = 9 };

#define INTS(...) .data = (const int[]){__VA_ARGS__}, .size = sizeof((int[]){__VA_ARGS__})

static void write_tflite_operator(int code) {
    static const float weights[16] = {1, -2, 0.5f, 3};
    static const guint8 bytes[4] = {4, 2, 9, 1}, segments[] = {0, 1, 3}, indices[] = {1, 0, 1};
    const TfliteTensor inputs[] = {{.shape = {4, {4, 4, 4, 2}}},
                                   {UINT8, {4, {1, 3, 4, 4}}, .scale = 0.5f, .zero_point = 9}};
    const TfliteTensor constants[] = {
        {INT8, {2, {2, 2}}, bytes, 3, 0.5f, 0, segments, indices},
        {FLOAT32, {4, {1, 2, 4, 2}}, weights, sizeof weights},
        {FLOAT16, {4, {1, 2, 4, 4}}, weights, sizeof weights},
        {INT32, {0}, INTS(1)},
        {INT32, {1, {2}}, INTS(2, 2)},
        {INT32, {1, {4}}, INTS(1, 1, 1, 1)},
        {INT32, {1, {4}}, INTS(0, 2, 1, 3)},
        {INT32, {1, {4}}, INTS(4, 4, 4, 2)},
        {INT32, {2, {4, 2}}, INTS(0, 0, 1, 1, 1, 0, 0, 0)},
    };
    /* 256 is a field that is there to be mutated, though its first byte is zero. */
    const int options[][TFLITE_OPTIONS] = {{256, 1, 1, 1, 1, 1, 1, 256}, {2, 256, 256, 256}, {0}};
    for (size_t i = 0; i < G_N_ELEMENTS(inputs) * G_N_ELEMENTS(constants); i++) {
        const TfliteTensor *input = &inputs[i % G_N_ELEMENTS(inputs)];
        const TfliteTensor tensors[3] = {*input, constants[i / G_N_ELEMENTS(inputs)], *input};
        for (size_t form = 0; form < G_N_ELEMENTS(options) * 3; form++) {
            GString *model = tflite_operator(tensors, code, 2 + (int)form / 3, options[form % 3]);
            if (keep_if_it_loads("tflite", model, NULL))
                break;
        }
    }
}

static GString *read_case_file(const char *name, const char *file) {
    g_autofree char *path = g_build_filename(ONNX_CASES, name, file, NULL), *data = NULL;
    gsize size;
    return g_file_get_contents(path, &data, &size, NULL) ? g_string_new_len(data, (gssize)size)
                                                         : NULL;
}

/* All operands but the first become initializers, in a second graph that is merged with the first.
 */
static void write_onnx_case(const char *name) {
    GString *model = read_case_file(name, "model.onnx");
    for (int i = 1; model; i++) {
        g_autofree char *file = g_strdup_printf("test_data_set_0/input_%d.pb", i);
        GString *tensor = read_case_file(name, file);
        if (!tensor)
            keep_if_it_loads("onnx", g_steal_pointer(&model), NULL);
        else
            put_message(model, 7, put_message(NULL, 5, tensor));
    }
}

static void write_onnx(void) {
    GString *graph = onnx_add_input(NULL, "x", SHAPE(-1, 2, 5, 4));
    onnx_add_floats(graph, "w", SHAPE(2, 2, 1, 1), (float[]){2, 0, -1, 1});
    onnx_add_floats(graph, "b", SHAPE(2), (float[]){1, 2});
    onnx_add_node(graph, onnx_node("Conv", "x w b", "c"));
    onnx_add_node(graph, onnx_node("BatchNormalization", "c b b b b", "n"));
    onnx_add_node(graph, onnx_node("Add", "n x", "a"));
    onnx_add_node(graph, onnx_node("Sigmoid", "a", "s"));
    onnx_add_node(graph, onnx_node("Mul", "a s", "y"));
    g_assert_true(keep_if_it_loads("onnx", onnx_model(graph, "y"), NULL));
    g_autoptr(GDir) names = g_dir_open(ONNX_CASES, 0, NULL);
    for (const char *name; names && (name = g_dir_read_name(names));)
        write_onnx_case(name);
}

/* Each ends a layer that reads "x", of 1 x 2 x 3 x 4. A layer's name picks the sizes of its blobs.
 */
/* NOLINTBEGIN(bugprone-suspicious-missing-comma) */
static const char *const caffe_layers[] = {
    "'Convolution' name: 'b' convolution_param { num_output: 2 kernel_size: 1 stride: 1 pad: 1 "
    "dilation: 1 group: 1 bias_term: true } } layer { type: 'ReLU' bottom: 'y' top: 'y'",
    "'Deconvolution' name: 'b' convolution_param { num_output: 2 kernel_h: 1 kernel_w: 1 "
    "stride: 2 }",
    "'ConvolutionDepthwise' name: 'a' convolution_param { num_output: 2 kernel_size: 1 }",
    "'Pooling' pooling_param { pool: AVE kernel_size: 2 stride: 2 pad: 1 round_mode: CEIL "
    "global_pooling: false }",
    "'InnerProduct' name: 'b' inner_product_param { num_output: 1 axis: 3 bias_term: false }",
    "'LRN' lrn_param { local_size: 3 alpha: 0.1 beta: 0.75 k: 1 }",
    "'BatchNorm' name: 'a' batch_norm_param { eps: 0.01 }",
    "'Scale' name: 'a' scale_param { axis: 1 num_axes: 1 bias_term: true }",
    "'Bias' bottom: 'x' bias_param { axis: 0 }",
    "'PReLU' name: 'a' prelu_param { channel_shared: false }",
    "'ELU' elu_param { alpha: 2 }",
    "'Power' power_param { power: 2 scale: 2 shift: 1 }",
    "'Exp' exp_param { base: 2 }",
    "'Eltwise' bottom: 'x' eltwise_param { operation: SUM coeff: [1, -1] }",
    "'Softmax' softmax_param { axis: 1 }",
    "'Concat' bottom: 'x' concat_param { axis: 1 }",
    "'Slice' top: 'z' slice_param { axis: 3 slice_point: 1 }",
    "'Split' top: 'z' exclude { phase: TRAIN }",
    "'Flatten' flatten_param { axis: 1 end_axis: -1 }",
    "'Reshape' reshape_param { shape { dim: [0, -1, 2] } axis: 0 num_axes: -1 }",
    "'Crop' bottom: 'x' crop_param { axis: 2 offset: 0 }",
    "'ShuffleChannel' shuffle_channel_param { group: 2 }",
    "'Permute' permute_param { order: [0, 2, 3] }",
    "'Normalize' name: 'a' norm_param { across_spatial: false channel_shared: false }",
    "'PriorBox' bottom: 'x' prior_box_param { min_size: 2 max_size: 3 aspect_ratio: 2 flip: true "
    "clip: true variance: 0.1 step: 1 offset: 0.5 }",
    "'Concat' bottom: 'x' } layer { type: 'PriorBox' bottom: 'x' bottom: 'x' top: 'p' "
    "prior_box_param { min_size: 2 } } layer { type: 'DetectionOutput' bottom: 'y' bottom: 'x' "
    "bottom: 'p' top: 'z' detection_output_param { num_classes: 2 code_type: CENTER_SIZE "
    "nms_param { nms_threshold: 0.3 top_k: 9 } keep_top_k: 4 background_label_id: 0 }",
};
/* NOLINTEND(bugprone-suspicious-missing-comma) */

static GString *put_caffe_layer(GString *net, const char *name, const int *sizes) {
    static const float values[] = {1, 2, -1, 0.5f};
    GString *layer = put_text(NULL, 1, name);
    for (; *sizes; sizes++)
        put_message(layer, 7, put_bytes(NULL, 5, values, *sizes * sizeof *values));
    return put_message(net, 100, layer);
}

static void write_caffe(const char *layer) {
    GString *weights = put_caffe_layer(NULL, "a", (int[]){2, 2, 1, 0});
    put_caffe_layer(weights, "b", (int[]){4, 2, 0});
    GString *seed = g_string_new(NULL);
    g_string_printf(seed,
                    "input: 'x' input_shape { dim: [1, 2, 3, 4] }\n"
                    "layer { bottom: 'x' top: 'y' type: %s }\n",
                    layer);
    g_assert_true(
        g_file_set_contents("trial.prototxt", seed->str, -1, NULL) &&
        g_file_set_contents("trial.caffemodel", weights->str, (gssize)weights->len, NULL));
    g_string_append_len(g_string_append_c(seed, TARGET_SEPARATOR), weights->str,
                        (gssize)weights->len);
    g_string_free(weights, TRUE);
    if (!keep_if_it_loads("caffe", seed, "trial.caffemodel"))
        g_error("this seed does not load: %s", layer);
}

static void write_zones(void) {
    char text[] =
        "{'version': 1, 'zones': [{'name': 'gate', 'line': [[0, 0.5], [1, 0.5]], "
        "'classes': ['car'], 'anchor': 'bottom', 'margin': 0.2, 'color': '#ff0000'},\n"
        "{'name': 'lot \\u00e9', 'polygon': [[0, 0], [1, 0], [0.9, 1], [1e-1, 0.7]], 'dwell': 2}]}";
    g_assert_true(g_file_set_contents("zones/seed", g_strdelimit(text, "'", '"'), -1, NULL));
    g_autoptr(GPtrArray) rules = dnn_zone_file_read("zones/seed", NULL);
    g_assert_nonnull(rules);
}

static void save_description(const char *name, GString *content) {
    g_autofree char *path = g_build_filename("description", name, NULL);
    g_assert_true(g_file_set_contents(path, content->str, (gssize)content->len, NULL));
    g_string_free(content, TRUE);
}

static void write_descriptions(void) {
    char text[] = "{'architectures': ['ViTForSemanticSegmentation'], 'id2label': {'0': 'a', '2': "
                  "'b'}, 'problem_type': null}\f"
                  "{'size': {'shortest_edge': 9, 'longest_edge': 12}, 'crop_size': {'height': 8, "
                  "'width': 8}, 'do_center_crop': true, 'crop_pct': 0.9, "
                  "'resample': 3, 'image_mean': [0.5, 0.4, 0.3], 'image_std': 0.5, "
                  "'rescale_factor': 0.1, 'image_processor_type': 'Levit'}";
    GString *configuration =
        g_string_append_c(g_string_new(g_strdelimit(text, "'", '"')), TARGET_SEPARATOR);
    g_autoptr(GString) model = onnx_sample_model();
    save_description("hugging-face",
                     g_string_append_len(configuration, model->str, (gssize)model->len));
    save_description("metadata", tflite_detector(true));
    save_description(
        "export",
        put_zip(
            tflite_detector(false), "metadata.json",
            g_string_new("{\"task\": \"detect\", \"names\": {\"0\": \"a\"}, \"imgsz\": [1, 2]}")));
    save_description("bundle", put_zip(g_string_new(""), "hand_landmarks_detector.tflite",
                                       tflite_detector(false)));
    g_assert_true(keep_if_it_loads("tflite", tflite_detector(false), NULL) &&
                  keep_if_it_loads("tflite", tflite_detector(true), NULL));
}

int main(void) {
    write_descriptions();
    write_zones();
    for (int code = 0; code < N_TFLITE_CODES; code++)
        write_tflite_operator(code);
    write_onnx();
    for (size_t i = 0; i < G_N_ELEMENTS(caffe_layers); i++)
        write_caffe(caffe_layers[i]);
    return 0;
}
