#include "tests/graph/samples.h"

#include <math.h>
#include <string.h>

#include "src/graph/ops.h"
#include "src/import/lower.h"

#define N_STEPS 24
#define MOST_ELEMENTS 4000

static void fill(float *values, size_t count, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    for (size_t i = 0; i < count; i++)
        values[i] = (float)g_rand_double_range(random, -1, 1);
}

DnnBuilder sample_builder(void) {
    return (DnnBuilder){.graph = dnn_graph_new("sample"), .name = "node"};
}

DnnTensor *sample_input(DnnBuilder *b, const DnnShape *shape) {
    return dnn_graph_add_input(b->graph, "input", DNN_TYPE_FLOAT32, shape, NULL);
}

DnnTensor *sample_constant(DnnBuilder *b, const DnnShape *shape) {
    DnnTensor *constant = dnn_build_constant(b, shape, NULL);
    g_assert_no_error(b->error);
    fill(constant->data, dnn_shape_count(shape), constant->index);
    return constant;
}

DnnTensor *sample_conv(DnnBuilder *b, DnnTensor *x, int size, int channels) {
    DnnWindow window = {.size = {size, size}, .stride = {1, 1}, .dilation = {1, 1}};
    int depth = x->shape.dims[3];
    DnnTensor *weights = sample_constant(b, SHAPE(channels, size, size, depth));
    weights = dnn_build_affine(b, weights, 1 / sqrtf((float)(size * size * depth)), 0);
    dnn_lower_pad_same(b, &window, x, false);
    return dnn_lower_conv(b, x, weights, sample_constant(b, SHAPE(channels)), &window, 1);
}

DnnGraph *sample_finish(DnnBuilder *b, DnnTensor *output) {
    g_assert_no_error(b->error);
    dnn_graph_add_output(b->graph, "output", DNN_TYPE_FLOAT32, output);
    return b->graph;
}

typedef struct {
    DnnBuilder b;
    GRand *random;
    GPtrArray *made;
} Maker;

static int pick(Maker *m, int count) {
    return g_rand_int_range(m->random, 0, count);
}

static DnnTensor *shuffle_axes(Maker *m, DnnTensor *x) {
    int first = pick(m, x->shape.rank);
    return dnn_lower_swap(&m->b, x, first, pick(m, x->shape.rank));
}

/* Deals the prime factors of the size out to new axes, in order or at random. */
static DnnTensor *reshape(Maker *m, DnnTensor *x, int rank) {
    DnnShape shape = {rank, {1, 1, 1, 1, 1, 1}};
    int axis = 0, in_order = pick(m, 4);
    for (int i = 0; i < x->shape.rank; i++)
        for (int rest = x->shape.dims[i], factor = 2; rest > 1; factor++)
            for (; rest % factor == 0; rest /= factor) {
                int next = in_order ? axis + pick(m, 2) : pick(m, rank);
                axis = MIN(next, rank - 1);
                shape.dims[axis] *= factor;
            }
    return dnn_build_reshape(&m->b, x, &shape);
}

/* An earlier tensor of the same shape, or `x`. */
static DnnTensor *find_twin(Maker *m, DnnTensor *x) {
    for (guint i = pick(m, (int)m->made->len); i < m->made->len; i++)
        if (dnn_shape_equal(&((DnnTensor *)m->made->pdata[i])->shape, &x->shape))
            return m->made->pdata[i];
    return x;
}

static DnnTensor *combine(Maker *m, DnnTensor *x, DnnTensor *y) {
    static const DnnBinaryKind kinds[] = {DNN_BINARY_ADD, DNN_BINARY_ADD, DNN_BINARY_SUB,
                                          DNN_BINARY_MUL, DNN_BINARY_MAX, DNN_BINARY_PRELU};
    DnnBinaryKind kind = kinds[pick(m, G_N_ELEMENTS(kinds))];
    return pick(m, 3) ? dnn_build_binary(&m->b, kind, x, y) : dnn_build_binary(&m->b, kind, y, x);
}

static DnnTensor *activate(Maker *m, DnnTensor *x) {
    static const DnnUnary functions[] = {{DNN_UNARY_CLAMP, 0, 1},
                                         {DNN_UNARY_CLAMP, -0.5f, 0.3f},
                                         {DNN_UNARY_SIGMOID, 0, 0},
                                         {DNN_UNARY_TANH, 0, 0},
                                         {DNN_UNARY_HARD_SIGMOID, 1.0f / 6, 0.5f}};
    DnnTensor *y = dnn_build_function(&m->b, x, functions[pick(m, G_N_ELEMENTS(functions))]);
    return pick(m, 3) ? y : dnn_build_binary(&m->b, DNN_BINARY_MUL, x, y);
}

static DnnTensor *pad_axis(Maker *m, DnnTensor *x, int axis) {
    DnnPad pad = {.mode = pick(m, 4) ? DNN_PAD_CONSTANT : DNN_PAD_EDGE};
    pad.value = pick(m, 4) ? 0 : 1;
    pad.before[axis] = !pick(m, 3);
    pad.after[axis] = 1 + pick(m, 2);
    return dnn_lower_pad(&m->b, x, pad);
}

/* A convolution and what may be fused around it, in either layout. */
static DnnTensor *conv_block(Maker *m, DnnTensor *x) {
    DnnBuilder *b = &m->b;
    bool turns = pick(m, 2);
    x = x->shape.rank == 4 ? x : reshape(m, x, 4);
    x = turns ? dnn_lower_to_image(b, x) : x;
    x = pick(m, 3) ? x : pad_axis(m, x, pick(m, 4));
    DnnTensor *skip = pick(m, 2) ? x : pad_axis(m, x, 3);
    int channels = skip->shape.dims[3];
    x = sample_conv(b, x, 1 + pick(m, 3), channels);
    for (int left = pick(m, 5); left > 0; left--) {
        int choice = pick(m, 4);
        if (choice == 0)
            x = combine(m, x, skip);
        else if (choice == 1)
            x = combine(m, x, sample_constant(b, SHAPE(pick(m, 3) ? channels : 1)));
        else if (choice == 2)
            x = activate(m, x);
        else
            g_ptr_array_add(m->made, x);
    }
    return turns ? dnn_lower_from_image(b, x, 4) : x;
}

static DnnTensor *split_and_join(Maker *m, DnnTensor *x, int axis) {
    DnnTensor *parts[3] = {find_twin(m, x), x, x};
    if (x->shape.dims[axis] > 1)
        dnn_lower_split(&m->b, x, axis, NULL, parts + 1, 2);
    g_ptr_array_add(m->made, parts[2]);
    if (pick(m, 3) == 0)
        parts[1] = parts[2];
    return dnn_lower_concat(&m->b, axis, parts, 2 + pick(m, 2));
}

static DnnTensor *grow(Maker *m, DnnTensor *x) {
    DnnBuilder *b = &m->b;
    int axis = pick(m, x->shape.rank), size = x->shape.dims[axis];
    switch (dnn_shape_count(&x->shape) > MOST_ELEMENTS ? 0 : pick(m, 13)) {
    case 0:
        return dnn_lower_take_steps(b, x, axis, size > 1, MAX(size / 2, 1), 1 + pick(m, 2));
    case 1:
    case 2:
        return shuffle_axes(m, x);
    case 3:
    case 4:
        return reshape(m, x, 1 + pick(m, DNN_MAX_RANK));
    case 5:
        return split_and_join(m, x, axis);
    case 6:
        return combine(m, activate(m, x), find_twin(m, x));
    case 7: {
        unsigned axes = 1 + pick(m, (1 << x->shape.rank) - 1);
        DnnTensor *summary =
            dnn_build_reduce(b, pick(m, 2) ? DNN_REDUCE_MEAN : DNN_REDUCE_MAX, x, axes);
        return combine(m, x, dnn_lower_squeeze(b, summary, axes & 1));
    }
    case 8:
        return pick(m, 2) ? dnn_lower_softmax(b, x, axis, false) : pad_axis(m, x, axis);
    default:
        return x->shape.rank == 4 && x->shape.dims[1] < 64 && x->shape.dims[3] < 64
                   ? conv_block(m, x)
                   : reshape(m, x, 4);
    }
}

DnnGraph *sample_random_graph(guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GPtrArray) made = g_ptr_array_new();
    Maker m = {sample_builder(), random, made};
    DnnShape shape = {4, {1 + !pick(&m, 4)}};
    for (int axis = 1; axis < 4; axis++)
        shape.dims[axis] = 1 + pick(&m, 9);
    DnnTensor *x = sample_input(&m.b, &shape);
    for (int step = 0; step < N_STEPS; step++) {
        g_ptr_array_add(made, x);
        if (pick(&m, 8) == 0) {
            sample_finish(&m.b, x);
            x = made->pdata[pick(&m, (int)made->len)];
        }
        x = grow(&m, x);
    }
    return sample_finish(&m.b, x);
}

float *sample_values(const DnnGraph *graph) {
    const DnnPort *port = dnn_graph_input(graph, 0);
    g_autoptr(DnnGraph) store = dnn_graph_new("values");
    DnnBuilder b = {.graph = store, .name = "values"};
    DnnTensor *values = sample_constant(&b, &port->shape);
    values = port->channels_first ? dnn_lower_to_image(&b, values) : values;
    return g_memdup2(values->data, dnn_shape_count(&port->shape) * sizeof(float));
}

GPtrArray *sample_results(const DnnGraph *graph) {
    g_autofree float *input = sample_values(graph);
    GPtrArray *results = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < graph->outputs->len; i++)
        g_ptr_array_add(results, g_new(float, dnn_shape_count(&dnn_graph_output(graph, i)->shape)));
    dnn_graph_evaluate(graph, (const float *[]){input}, (float **)results->pdata);
    return results;
}

void sample_assert_close(const float *found, const float *expected, const DnnShape *shape) {
    for (size_t i = 0; i < dnn_shape_count(shape); i++)
        g_assert_cmpfloat_with_epsilon(found[i], expected[i], 1e-4f * (1 + fabsf(expected[i])));
}

void sample_assert_says(const GError *error, const char *words) {
    if (!error || !strstr(error->message, words))
        g_assert_cmpstr(error ? error->message : "no error", ==, words);
}
