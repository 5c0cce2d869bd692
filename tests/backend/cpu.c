/* The CPU backend on whole networks, and its choice of level. */
#include <math.h>

#include "src/backend/cpu/cpu.h"
#include "src/base/shape.h"
#include "src/graph/ops.h"
#include "src/import/import.h"
#include "tests/support/data.h"
#include "tests/support/skip.h"

#define TOLERANCE 2e-4 /* of an output's largest value */
#define N_STREAMS 3

static const char *const levels[] = {"scalar", "neon", "avx2", "avx512"};

static void test_level_cap(void) {
    g_unsetenv("DNNINFER_CPU");
    const char *best = dnn_cpu_level_name(NULL);
    g_setenv("DNNINFER_CPU", "avx512", TRUE);
    g_assert_cmpstr(dnn_cpu_level_name(NULL), ==, best);
    g_setenv("DNNINFER_CPU", "avx2", TRUE);
    g_assert_cmpstr(dnn_cpu_level_name(NULL), ==, g_str_equal(best, "avx512") ? "avx2" : best);
    g_setenv("DNNINFER_CPU", "scalar", TRUE);
    g_assert_cmpstr(dnn_cpu_level_name(NULL), ==, "scalar");

    g_autoptr(GError) error = NULL;
    g_setenv("DNNINFER_CPU", "avx3", TRUE);
    g_assert_null(dnn_cpu_backend_new(&(DnnBackendOptions){0}, &error));
    g_assert_error(error, DNN_ERROR, DNN_ERROR_INVALID);
    g_assert_true(g_pattern_match_simple("*avx3*avx512*", error->message));
}

static void fill(float *values, size_t count, GRand *random, double low, double high) {
    for (size_t i = 0; i < count; i++)
        values[i] = (float)g_rand_double_range(random, low, high);
}

static size_t output_count(const DnnGraph *graph, guint output) {
    return dnn_shape_count(&dnn_graph_output(graph, output)->shape);
}

static GPtrArray *new_outputs(const DnnGraph *graph) {
    GPtrArray *outputs = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < graph->outputs->len; i++)
        g_ptr_array_add(outputs, g_new(float, output_count(graph, i)));
    return outputs;
}

typedef struct {
    DnnNetwork *network;
    const float *input;
} Stream;

static gpointer run_stream(gpointer data) {
    const Stream *stream = data;
    g_autoptr(DnnRequest) request = dnn_request_new(stream->network, 1, NULL);
    GPtrArray *outputs = new_outputs(dnn_network_graph(stream->network));
    g_assert_true(dnn_request_write(request, 0, 0, stream->input, NULL));
    g_assert_true(dnn_request_run(request, 1, NULL));
    for (guint i = 0; i < outputs->len; i++)
        g_assert_true(dnn_request_read(request, 0, (int)i, outputs->pdata[i], NULL));
    return outputs;
}

static DnnNetwork *new_network(DnnGraph *graph, int threads) {
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnBackend) backend =
        dnn_cpu_backend_new(&(DnnBackendOptions){.threads = threads}, NULL);
    DnnNetwork *network = dnn_network_new(backend, graph, &error);
    g_assert_no_error(error);
    return network;
}

static double relative_error(const float *found, const float *expected, size_t count) {
    double largest = 0;
    double worst = 0;
    for (size_t i = 0; i < count; i++) {
        g_assert_true(isfinite(found[i]));
        largest = fmax(largest, fabsf(expected[i]));
        worst = fmax(worst, fabsf(found[i] - expected[i]));
    }
    return worst / largest;
}

/* Streams that share a network of four threads must match one thread bit for bit. */
static void check_streams(DnnGraph *graph, const float *input, const GPtrArray *alone) {
    g_autoptr(DnnNetwork) network = new_network(graph, 4);
    Stream stream = {network, input};
    GThread *threads[N_STREAMS];
    for (int i = 0; i < N_STREAMS; i++)
        threads[i] = g_thread_new("stream", run_stream, &stream);
    for (int i = 0; i < N_STREAMS; i++) {
        g_autoptr(GPtrArray) found = g_thread_join(threads[i]);
        for (guint k = 0; k < found->len; k++) {
            size_t bytes = output_count(graph, k) * sizeof(float);
            g_assert_cmpmem(found->pdata[k], bytes, alone->pdata[k], bytes);
        }
    }
}

static void check_network(DnnGraph *graph, GRand *random) {
    const size_t count = dnn_shape_count(&dnn_graph_input(graph, 0)->shape);
    g_autofree float *input = g_new(float, count);
    fill(input, count, random, 0, 1);
    g_autoptr(GPtrArray) expected = new_outputs(graph);
    dnn_graph_evaluate(graph, (const float *[]){input}, (float **)expected->pdata);

    g_autoptr(GPtrArray) found = NULL;
    for (guint level = 0; level < G_N_ELEMENTS(levels); level++) {
        g_setenv("DNNINFER_CPU", levels[level], TRUE);
        if (!g_str_equal(dnn_cpu_level_name(NULL), levels[level]))
            continue;
        g_autoptr(DnnNetwork) network = new_network(graph, 1);
        g_clear_pointer(&found, g_ptr_array_unref);
        found = run_stream(&(Stream){network, input});
        for (guint i = 0; i < found->len; i++) {
            double error =
                relative_error(found->pdata[i], expected->pdata[i], output_count(graph, i));
            g_test_message("%s, output %u: error %.1e", levels[level], i, error);
            g_assert_cmpfloat(error, <=, TOLERANCE);
        }
    }
    g_assert_nonnull(found);
    check_streams(graph, input, found);
}

static void test_model(gconstpointer name) {
    g_autofree char *relative = g_strdup_printf("hand/models/%s.tflite", (const char *)name);
    g_autofree char *path = test_data_path(relative);
    if (!path) {
        test_skip("data", "DNNINFER_TEST_DATA is not set");
        return;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(DnnGraph) graph = dnn_import(path, NULL, &error);
    g_assert_no_error(error);
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    check_network(graph, random);
}

static DnnTensor *add_layer(DnnGraph *graph, DnnTensor *input, int size, GRand *random) {
    const int channels = input->shape.dims[3];
    const DnnShape filter = {4, {channels, size, size, channels}};
    DnnTensor *inputs[DNN_CONV_N_INPUTS] = {
        input, dnn_graph_add_constant(graph, &filter, NULL, NULL),
        dnn_graph_add_constant(graph, &(DnnShape){1, {channels}}, NULL, NULL)};
    const double range = sqrt(6.0 / (size * size * channels));
    fill(inputs[DNN_CONV_WEIGHTS]->data, dnn_shape_count(&filter), random, -range, range);
    const int pad = size / 2;
    const DnnParams params = {
        .conv = {.window = {{size, size}, {1, 1}, {1, 1}, {pad, pad}, {pad, pad}},
                 .groups = 1,
                 .activation = {DNN_UNARY_CLAMP, 0, INFINITY}}};
    return dnn_graph_add_node(graph, "layer", DNN_OP_CONV, &params, inputs, DNN_CONV_N_INPUTS,
                              NULL);
}

/* Winograd's rounding errors must not add up over the depth of a pose network. */
static void test_deep_stack(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(DnnGraph) graph = dnn_graph_new("stack");
    DnnTensor *tensor =
        dnn_graph_add_input(graph, "in", DNN_TYPE_FLOAT32, &(DnnShape){4, {1, 20, 20, 32}}, NULL);
    for (int i = 0; i < 40; i++)
        tensor = add_layer(graph, tensor, i < 15 ? 3 : i < 20 ? 5 : 7, random);
    dnn_graph_add_output(graph, "out", DNN_TYPE_FLOAT32, tensor);
    check_network(graph, random);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cpu/level-cap", test_level_cap);
    g_test_add_func("/cpu/deep-stack", test_deep_stack);
    g_test_add_data_func("/cpu/palm-lite", "palm_detection_lite", test_model);
    g_test_add_data_func("/cpu/palm-full", "palm_detection_full", test_model);
    g_test_add_data_func("/cpu/landmark-lite", "hand_landmark_lite", test_model);
    g_test_add_data_func("/cpu/landmark-full", "hand_landmark_full", test_model);
    return g_test_run();
}
