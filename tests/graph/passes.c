/* The passes keep a graph's results, and leave the nodes that they should. */
#include <math.h>

#include "src/backend/cpu/cpu.h"
#include "src/graph/ops.h"
#include "src/graph/passes/passes.h"
#include "src/import/lower.h"
#include "tests/graph/samples.h"

#define N_RANDOM_GRAPHS 1500

static void optimize_and_compare(DnnGraph *graph) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) before = sample_results(graph);
    dnn_graph_optimize(graph, &error);
    g_assert_no_error(error);
    g_autoptr(GPtrArray) after = sample_results(graph);
    for (guint i = 0; i < graph->outputs->len; i++) {
        const DnnPort *port = dnn_graph_output(graph, i);
        g_assert_true(dnn_shape_equal(&port->shape, &port->tensor->shape));
        g_assert_nonnull(port->tensor->producer);
        sample_assert_close(after->pdata[i], before->pdata[i], &port->shape);
    }
}

static void assert_becomes(DnnGraph *graph, const char *expected) {
    g_autoptr(GString) found = g_string_new("");
    optimize_and_compare(graph);
    for (guint i = 0; i < graph->nodes->len; i++)
        g_string_append_printf(found, i ? " %s" : "%s", dnn_op_name(dnn_graph_node(graph, i)->op));
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_fuses_block(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *input = sample_input(&b, SHAPE(1, 5, 6, 3));
    DnnTensor *x = dnn_lower_pad(&b, input, (DnnPad){.before = {0, 1, 1}, .after = {0, 1, 1}});
    DnnWindow window = {.size = {3, 3}, .stride = {1, 1}, .dilation = {1, 1}};
    x = dnn_lower_conv(&b, x, sample_constant(&b, SHAPE(8, 3, 3, 3)), NULL, &window, 1);
    x = dnn_build_binary(&b, DNN_BINARY_MUL, sample_constant(&b, SHAPE(8)), x);
    x = dnn_build_binary(&b, DNN_BINARY_DIV, x, dnn_build_scalar(&b, 3));
    x = dnn_build_binary(&b, DNN_BINARY_SUB, x, sample_constant(&b, SHAPE(1, 1, 8)));
    x = dnn_build_binary(&b, DNN_BINARY_ADD,
                         dnn_lower_pad(&b, input, (DnnPad){.after = {0, 0, 0, 5}}), x);
    x = dnn_build_binary(&b, DNN_BINARY_PRELU, x, sample_constant(&b, SHAPE(8)));
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    assert_becomes(graph, "conv");
}

static void test_fuses_gate_before_residual(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *input = sample_input(&b, SHAPE(1, 5, 6, 4)), *x = sample_conv(&b, input, 3, 4);
    x = dnn_build_binary(&b, DNN_BINARY_MUL, dnn_build_unary(&b, DNN_UNARY_SIGMOID, x), x);
    x = dnn_build_clamp(&b, dnn_build_binary(&b, DNN_BINARY_ADD, x, input), 0, 1);
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    assert_becomes(graph, "conv unary");
    g_assert_cmpint(dnn_graph_node(graph, 0)->params.conv.activation.kind, ==, DNN_UNARY_SILU);
}

static void test_fuses_through_reshape(void) {
    for (int is_shared = 0; is_shared < 2; is_shared++) {
        DnnBuilder b = sample_builder();
        DnnTensor *x = sample_conv(&b, sample_input(&b, SHAPE(1, 2, 3, 4)), 1, 4);
        if (is_shared)
            sample_finish(&b, x);
        x = dnn_build_unary(&b, DNN_UNARY_SIGMOID, dnn_build_reshape(&b, x, SHAPE(1, 24)));
        g_autoptr(DnnGraph) graph = sample_finish(&b, x);
        assert_becomes(graph, is_shared ? "conv reshape unary" : "conv reshape");
    }
}

static void test_keeps_shared_weights(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *x = sample_conv(&b, sample_input(&b, SHAPE(1, 2, 2, 4)), 1, 4);
    DnnTensor *const *first = x->producer->inputs;
    x = dnn_lower_conv(&b, dnn_build_affine(&b, x, 2, 1), first[DNN_CONV_WEIGHTS],
                       first[DNN_CONV_BIAS], &x->producer->params.conv.window, 1);
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    assert_becomes(graph, "conv conv");
}

/* A backend would pack a gigabyte for a file of 256 KiB. */
static void test_counts_shared_weights(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *x = sample_conv(&b, sample_input(&b, SHAPE(1, 1, 1, 256)), 1, 256);
    const DnnNode *first = x->producer;
    for (int i = 0; i < 4096; i++)
        x = dnn_lower_conv(&b, x, first->inputs[DNN_CONV_WEIGHTS], NULL, &first->params.conv.window,
                           1);
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    g_autoptr(GError) error = NULL;
    graph->file_bytes = 256 << 10;
    g_assert_false(dnn_graph_optimize(graph, &error));
    g_assert_error(error, DNN_ERROR, DNN_ERROR_LIMIT);
}

static void test_orders_and_drops(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *input = sample_input(&b, SHAPE(1, 2, 2, 4));
    DnnTensor *x = sample_conv(&b, sample_conv(&b, input, 3, 4), 1, 4);
    dnn_build_unary(&b, DNN_UNARY_EXP, x);
    x = dnn_build_binary(&b, DNN_BINARY_ADD, x, dnn_lower_softmax(&b, input, 3, false));
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    assert_becomes(graph, "softmax conv conv");
}

static void test_separates_ports(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *input = sample_input(&b, SHAPE(3)), *x = dnn_build_unary(&b, DNN_UNARY_EXP, input);
    sample_finish(&b, x);
    sample_finish(&b, input);
    sample_finish(&b, sample_constant(&b, SHAPE(2)));
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    assert_becomes(graph, "unary reshape reshape reshape");
}

static DnnTensor *conv_channels_first(DnnBuilder *b, DnnTensor *x, int channels) {
    x = dnn_lower_from_image(b, sample_conv(b, dnn_lower_to_image(b, x), 3, channels), 4);
    return dnn_build_clamp(
        b, dnn_lower_scale_channels(b, x, sample_constant(b, SHAPE(channels)), NULL), 0, INFINITY);
}

/* Splitting, gating and a detector's head, as an NCHW format writes them. */
static void test_needs_no_transposition(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *x = conv_channels_first(&b, sample_input(&b, SHAPE(1, 3, 6, 7)), 8), *parts[3];
    dnn_lower_split(&b, x, 1, NULL, parts, 2);
    DnnTensor *gate = dnn_build_reduce(&b, DNN_REDUCE_MEAN, parts[1], 1u << 2 | 1u << 3);
    parts[2] = dnn_build_binary(&b, DNN_BINARY_MUL, parts[1], gate);
    x = conv_channels_first(&b, dnn_lower_concat(&b, 1, parts, 3), 5);
    g_autoptr(DnnGraph) graph =
        sample_finish(&b, dnn_lower_swap(&b, dnn_lower_merge(&b, x, 2, 4), 1, 2));
    assert_becomes(graph, "conv slice reduce binary concat conv reshape");
    g_assert_true(dnn_graph_input(graph, 0)->channels_first);
    g_assert_cmpint(dnn_graph_node(graph, 4)->n_inputs, ==, 2);
}

static void test_finds_layout_of_input(void) {
    DnnBuilder gray = sample_builder(), wrapped = sample_builder();
    g_autoptr(DnnGraph) first =
        sample_finish(&gray, conv_channels_first(&gray, sample_input(&gray, SHAPE(1, 1, 6, 7)), 1));
    DnnTensor *x = dnn_lower_from_image(&wrapped, sample_input(&wrapped, SHAPE(1, 6, 7, 3)), 4);
    g_autoptr(DnnGraph) last = sample_finish(&wrapped, conv_channels_first(&wrapped, x, 2));
    optimize_and_compare(first);
    assert_becomes(last, "conv transpose");
    g_assert_true(dnn_graph_input(first, 0)->channels_first);
    g_assert_false(dnn_graph_input(last, 0)->channels_first);
}

static void compare_backend(DnnBackend *backend, DnnGraph *graph, const float *input) {
    g_autoptr(GPtrArray) expected = sample_results(graph);
    g_autoptr(DnnNetwork) network = dnn_network_new(backend, graph, NULL);
    g_autoptr(DnnRequest) request = dnn_request_new(network, 1, NULL);
    g_assert_true(dnn_request_write(request, 0, 0, input, NULL) &&
                  dnn_request_run(request, 1, NULL));
    for (guint i = 0; i < graph->outputs->len; i++) {
        const DnnShape *shape = &dnn_graph_output(graph, i)->shape;
        g_autofree float *found = g_new(float, dnn_shape_count(shape));
        g_assert_true(dnn_request_read(request, 0, (int)i, found, NULL));
        sample_assert_close(found, expected->pdata[i], shape);
    }
}

static void test_random_graphs(void) {
    g_autoptr(DnnBackend) backend = dnn_cpu_backend_new(&(DnnBackendOptions){.threads = 1}, NULL);
    for (guint32 seed = 0; seed < N_RANDOM_GRAPHS; seed++) {
        g_autoptr(DnnGraph) graph = sample_random_graph(seed);
        g_autofree float *input = sample_values(graph);
        if (g_test_verbose())
            g_test_message("seed %u", seed);
        optimize_and_compare(graph);
        compare_backend(backend, graph, input);
    }
}

static void test_small_image_without_layers(void) {
    DnnBuilder b = sample_builder();
    DnnTensor *x = dnn_build_unary(&b, DNN_UNARY_TANH, sample_input(&b, SHAPE(1, 3, 4, 4)));
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    optimize_and_compare(graph);
    g_assert_true(dnn_graph_input(graph, 0)->channels_first);
}

static void test_deep_graph(void) {
    const guint depth = 30000;
    DnnBuilder b = sample_builder();
    DnnTensor *x = sample_input(&b, SHAPE(1));
    for (guint i = 0; i < depth; i++)
        x = dnn_build_unary(&b, DNN_UNARY_TANH, x);
    g_autoptr(DnnGraph) graph = sample_finish(&b, x);
    optimize_and_compare(graph);
    g_assert_cmpuint(graph->nodes->len, ==, depth);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/passes/fuses-block", test_fuses_block);
    g_test_add_func("/passes/fuses-gate-before-residual", test_fuses_gate_before_residual);
    g_test_add_func("/passes/fuses-through-reshape", test_fuses_through_reshape);
    g_test_add_func("/passes/keeps-shared-weights", test_keeps_shared_weights);
    g_test_add_func("/passes/counts-shared-weights", test_counts_shared_weights);
    g_test_add_func("/passes/orders-and-drops", test_orders_and_drops);
    g_test_add_func("/passes/separates-ports", test_separates_ports);
    g_test_add_func("/passes/needs-no-transposition", test_needs_no_transposition);
    g_test_add_func("/passes/finds-layout-of-input", test_finds_layout_of_input);
    g_test_add_func("/passes/small-image-without-layers", test_small_image_without_layers);
    g_test_add_func("/passes/random-graphs", test_random_graphs);
    g_test_add_func("/passes/deep-graph", test_deep_graph);
    return g_test_run();
}
