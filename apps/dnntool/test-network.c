#include "apps/dnntool/test-network.h"

#include <math.h>

#include "src/graph/build.h"
#include "src/graph/passes/passes.h"

#define SIDE 96

typedef struct {
    DnnBuilder builder;
    GRand *random;
} Maker;

static DnnTensor *random_constant(Maker *maker, DnnShape shape, double bound) {
    size_t count = dnn_shape_count(&shape);
    g_autofree float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)g_rand_double_range(maker->random, -bound, bound);
    return dnn_build_constant(&maker->builder, &shape, values);
}

/* With a ReLU. 0 outputs make it depthwise. */
static DnnTensor *convolve(Maker *maker, DnnTensor *x, int outputs, int size, int stride) {
    int channels = dnn_shape_channels(&x->shape);
    int inputs = outputs ? channels : 1;
    DnnShape weights = {4, {outputs ? outputs : channels, size, size, inputs}};
    DnnTensor *operands[DNN_CONV_N_INPUTS] = {x};
    operands[DNN_CONV_WEIGHTS] =
        random_constant(maker, weights, sqrt(6.0 / (size * size * inputs)));
    operands[DNN_CONV_BIAS] = random_constant(maker, (DnnShape){1, {weights.dims[0]}}, 0.1);
    int pad = size / 2;
    DnnConv conv = {.window = {{size, size}, {stride, stride}, {1, 1}, {pad, pad}, {pad, pad}},
                    .groups = outputs ? 1 : channels,
                    .activation = {DNN_UNARY_CLAMP, 0, INFINITY}};
    return dnn_build_node(&maker->builder, DNN_OP_CONV, &(DnnParams){.conv = conv}, operands,
                          DNN_CONV_N_INPUTS);
}

/* The kinds of layer that detectors and classifiers have, from wide and shallow to small and deep.
 */
static DnnTensor *add_layers(Maker *maker, DnnTensor *picture) {
    DnnBuilder *b = &maker->builder;
    DnnTensor *stem = convolve(maker, picture, 32, 3, 2);
    DnnTensor *block = convolve(maker, convolve(maker, stem, 0, 3, 1), 32, 1, 1);
    DnnTensor *x = dnn_build_binary(b, DNN_BINARY_ADD, stem, block);
    x = convolve(maker, convolve(maker, x, 128, 1, 1), 128, 3, 1);
    x = convolve(maker, x, 0, 5, 2);
    DnnPool halving = {.window = {{2, 2}, {2, 2}, {1, 1}, {0, 0}, {0, 0}}};
    DnnTensor *pooled = dnn_build_node(b, DNN_OP_POOL, &(DnnParams){.pool = halving}, &x, 1);
    DnnTensor *parts[] = {pooled, convolve(maker, x, 256, 3, 2)};
    x = dnn_build_node(b, DNN_OP_CONCAT, &(DnnParams){.axis = 3}, parts, G_N_ELEMENTS(parts));
    x = convolve(maker, dnn_build_reduce(b, DNN_REDUCE_MEAN, x, 1 << 1 | 1 << 2), 10, 1, 1);
    return dnn_build_node(b, DNN_OP_SOFTMAX, &(DnnParams){.axis = 3}, &x, 1);
}

DnnGraph *dnn_test_network_new(GError **error) {
    g_autoptr(DnnGraph) graph = dnn_graph_new("the test network");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    Maker maker = {{.graph = graph, .name = "layer"}, random};
    DnnTensor *picture = dnn_graph_add_input(graph, "picture", DNN_TYPE_FLOAT32,
                                             &(DnnShape){4, {1, SIDE, SIDE, 3}}, error);
    if (!picture)
        return NULL;
    DnnTensor *scores = add_layers(&maker, picture);
    if (maker.builder.error) {
        g_propagate_error(error, maker.builder.error);
        return NULL;
    }
    dnn_graph_add_output(graph, "scores", DNN_TYPE_FLOAT32, scores);
    return dnn_graph_optimize(graph, error) ? g_steal_pointer(&graph) : NULL;
}
