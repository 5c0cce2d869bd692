#include "tests/fuzz/networks.h"

#include <math.h>

#include "tests/graph/layers.h"
#include "tests/graph/samples.h"

#define MOST_CHANNELS 33
#define MOST_SIDE 29
#define LARGE_SIDE 36
#define MOST_ELEMENTS 20000
#define MOST_TOKENS 300

typedef struct {
    DnnBuilder b;
    GRand *random;
    bool is_aligned; /* to whole vectors, which many fusions need of every layer that they join */
} Maker;

typedef struct {
    int size, stride;
    int channels; /* 0: depthwise */
} Layer;

/* C leaves the order of a call's arguments open, so no two of them may draw a number. */
static int pick(Maker *m, int count) {
    return g_rand_int_range(m->random, 0, count);
}

/* The widest come up often, as a device takes Winograd's algorithm only for those. */
static int pick_channels(Maker *m) {
    if (pick(m, 5) == 0)
        return m->is_aligned ? MOST_CHANNELS / 4 * 4 : MOST_CHANNELS;
    return m->is_aligned ? 4 * (1 + pick(m, MOST_CHANNELS / 4)) : 1 + pick(m, MOST_CHANNELS);
}

static int depth_of(const DnnTensor *x) {
    return x->shape.dims[3];
}

static DnnTensor *add(Maker *m, DnnTensor *x, DnnTensor *y) {
    bool swaps = pick(m, 2);
    return dnn_build_binary(&m->b, DNN_BINARY_ADD, swaps ? y : x, swaps ? x : y);
}

static DnnTensor *with_constant(Maker *m, DnnBinaryKind kind, DnnTensor *x) {
    return dnn_build_binary(&m->b, kind, x,
                            sample_constant(&m->b, SHAPE(dnn_shape_channels(&x->shape))));
}

static DnnTensor *activate(Maker *m, DnnTensor *x) {
    static const DnnUnary functions[] = {
        {DNN_UNARY_NONE, 0, 0},       {DNN_UNARY_CLAMP, 0, INFINITY},
        {DNN_UNARY_CLAMP, -0.5f, 1},  {DNN_UNARY_LEAKY_RELU, 0.1f, 0},
        {DNN_UNARY_PRELU, 0, 0},      {DNN_UNARY_SIGMOID, 0, 0},
        {DNN_UNARY_SILU, 0, 0},       {DNN_UNARY_HARD_SIGMOID, 0.2f, 0.5f},
        {DNN_UNARY_HARD_SWISH, 0, 0}, {DNN_UNARY_TANH, 0, 0},
        {DNN_UNARY_GELU, 0, 0},
    };
    DnnUnary function = functions[pick(m, G_N_ELEMENTS(functions))];
    if (function.kind == DNN_UNARY_PRELU)
        return with_constant(m, DNN_BINARY_PRELU, x);
    if (function.kind == DNN_UNARY_SILU)
        return dnn_build_binary(&m->b, DNN_BINARY_MUL, x,
                                dnn_build_unary(&m->b, DNN_UNARY_SIGMOID, x));
    return dnn_build_function(&m->b, x, function);
}

/* Now and then a second reader, which forbids a fusion. */
static DnnTensor *tap(Maker *m, DnnTensor *x) {
    if (pick(m, 16) == 0)
        sample_finish(&m->b, x);
    return x;
}

static DnnTensor *convolve_window(Maker *m, DnnTensor *x, const DnnWindow *window, int channels,
                                  int groups) {
    DnnShape shape = {4, {channels, window->size[0], window->size[1], depth_of(x) / groups}};
    float scale = sqrtf(3.0f * (float)channels / (float)dnn_shape_count(&shape));
    DnnTensor *weights = dnn_build_affine(&m->b, sample_constant(&m->b, &shape), scale, 0);
    DnnTensor *bias = pick(m, 4) ? sample_constant(&m->b, SHAPE(channels)) : NULL;
    x = dnn_lower_conv(&m->b, x, weights, bias, window, groups);
    if (pick(m, 4) == 0)
        x = with_constant(m, DNN_BINARY_ADD, with_constant(m, DNN_BINARY_MUL, x));
    return tap(m, x);
}

/* The output is the input over the stride, rounded up. The padding may be a node of its own. */
static DnnTensor *convolve(Maker *m, DnnTensor *x, Layer layer) {
    int dilation = layer.size > 1 && pick(m, 8) == 0 ? 2 : 1;
    DnnWindow bare = {.size = {layer.size, layer.size},
                      .stride = {layer.stride, layer.stride},
                      .dilation = {dilation, dilation}};
    DnnWindow window = bare;
    dnn_lower_pad_same(&m->b, &window, x, pick(m, 2));
    if (pick(m, 4) == 0) {
        DnnPad pad = {.before = {0, window.pad_before[0], window.pad_before[1]},
                      .after = {0, window.pad_after[0], window.pad_after[1]}};
        x = dnn_lower_pad(&m->b, x, pad);
        window = bare;
    }
    return layer.channels ? convolve_window(m, x, &window, layer.channels, 1)
                          : convolve_window(m, x, &window, depth_of(x), depth_of(x));
}

static DnnTensor *pointwise(Maker *m, DnnTensor *x, int channels) {
    return convolve(m, x, (Layer){1, 1, channels});
}

static DnnTensor *depthwise(Maker *m, DnnTensor *x, int stride) {
    return convolve(m, x, (Layer){pick(m, 3) ? 3 : 5, stride, 0});
}

static DnnTensor *pool(Maker *m, DnnTensor *x, int stride) {
    int size = 2 + !pick(m, 3);
    DnnParams params = {.pool.window = {{size, size}, {stride, stride}, {1, 1}}};
    params.pool.kind = pick(m, 3) ? DNN_POOL_MAX : DNN_POOL_AVERAGE;
    params.pool.count_padding = pick(m, 2);
    dnn_lower_pad_same(&m->b, &params.pool.window, x, false);
    return tap(m, dnn_build_node(&m->b, DNN_OP_POOL, &params, &x, 1));
}

static DnnTensor *resize_like(Maker *m, DnnTensor *x, const DnnTensor *like) {
    DnnParams params = {0};
    bool is_linear = pick(m, 2), has_centres = pick(m, 2);
    for (int axis = 0; axis < 2; axis++) {
        gint64 from = x->shape.dims[1 + axis], to = like->shape.dims[1 + axis];
        DnnLowerSource source = {2 * from, has_centres ? from - is_linear * to : 0, 2 * to};
        dnn_lower_resize_axis(&m->b, &params.resize, axis, (int)to, source,
                              is_linear ? DNN_LOWER_LINEAR : DNN_LOWER_FLOOR);
    }
    return tap(m, dnn_build_node(&m->b, DNN_OP_RESIZE, &params, &x, 1));
}

static DnnTensor *join_residual(Maker *m, DnnTensor *x, DnnTensor *skip) {
    skip = dnn_lower_pad(&m->b, skip, (DnnPad){.after = {0, 0, 0, depth_of(x) - depth_of(skip)}});
    return pick(m, 2) ? activate(m, add(m, x, skip)) : add(m, activate(m, x), skip);
}

/* Any window, with groups or a channel multiplier. */
static DnnTensor *odd_block(Maker *m, DnnTensor *x) {
    DnnWindow window;
    for (int axis = 0; axis < 2; axis++) {
        window.size[axis] = 1 + pick(m, 4);
        window.stride[axis] = 1 + pick(m, 3);
        window.dilation[axis] = 1 + pick(m, 2);
        window.pad_before[axis] = pick(m, 4);
        int span = (window.size[axis] - 1) * window.dilation[axis] + 1;
        int missing = span - x->shape.dims[1 + axis] - window.pad_before[axis];
        window.pad_after[axis] = MAX(missing, 0) + pick(m, 2);
    }
    int groups = 1 + pick(m, depth_of(x));
    while (depth_of(x) % groups)
        groups--;
    int channels = groups * (1 + pick(m, MAX(MOST_CHANNELS / groups, 1)));
    return activate(m, convolve_window(m, x, &window, channels, groups));
}

/* VGG and OpenPose: what Winograd's algorithm takes. */
static DnnTensor *plain_block(Maker *m, DnnTensor *x) {
    Layer layer = {pick(m, 3) ? 3 : 5 + 2 * pick(m, 2), 1};
    layer.channels = pick_channels(m);
    x = activate(m, convolve(m, x, layer));
    return pick(m, 2) ? x : pool(m, x, 2);
}

/* ResNet */
static DnnTensor *residual_block(Maker *m, DnnTensor *x) {
    DnnTensor *y = activate(m, convolve(m, x, (Layer){3, 1, pick_channels(m)}));
    return join_residual(m, convolve(m, y, (Layer){3, 1, depth_of(x)}), x);
}

/* MobileNet V2 and V3 */
static DnnTensor *inverted_block(Maker *m, DnnTensor *x) {
    int stride = 1 + !pick(m, 3), wide = pick(m, 2) ? pick_channels(m) : 2 * depth_of(x);
    DnnTensor *y = activate(m, convolve(m, x, (Layer){depth_of(x) == 3 ? 3 : 1, 1, wide}));
    y = activate(m, depthwise(m, y, stride));
    if (pick(m, 4) == 0) {
        DnnTensor *gate = dnn_build_reduce(&m->b, DNN_REDUCE_MEAN, y, 1u << 1 | 1u << 2);
        gate = pointwise(m, activate(m, pointwise(m, gate, pick_channels(m))), wide);
        y = dnn_build_binary(&m->b, DNN_BINARY_MUL, y,
                             dnn_build_unary(&m->b, DNN_UNARY_SIGMOID, gate));
    }
    return stride == 1 ? add(m, pointwise(m, y, depth_of(x)), x)
                       : pointwise(m, y, pick_channels(m));
}

/* BlazeFace: the residual is pooled, and padded with channels. */
static DnnTensor *blaze_block(Maker *m, DnnTensor *x) {
    int stride = 1 + pick(m, 2), channels = pick_channels(m);
    DnnTensor *y = pointwise(m, depthwise(m, x, stride), MAX(channels, depth_of(x)));
    return join_residual(m, y, stride == 1 ? x : pool(m, x, stride));
}

/* A feature pyramid: a coarser level comes back up, before or after its convolution. */
static DnnTensor *pyramid_block(Maker *m, DnnTensor *x) {
    DnnTensor *y = activate(m, convolve(m, x, (Layer){3, 2, pick_channels(m)}));
    if (pick(m, 2))
        return join_residual(m, pointwise(m, resize_like(m, y, x), depth_of(x)), x);
    y = resize_like(m, y, x);
    return pick(m, 2) ? join_residual(m, pointwise(m, x, depth_of(y)), y)
                      : dnn_lower_concat(&m->b, 3, (DnnTensor *[]){y, x}, 2);
}

/* YOLO: blocks read and write ranges of channels, which the planner makes views. */
static DnnTensor *split_block(Maker *m, DnnTensor *x) {
    int first = pick_channels(m), second = pick_channels(m);
    x = activate(m, pointwise(m, x, first + second));
    DnnTensor *parts[3] = {dnn_lower_take(&m->b, x, 3, 0, first),
                           dnn_lower_take(&m->b, x, 3, first, second)};
    int choice = pick(m, 3);
    parts[2] = choice == 0   ? residual_block(m, parts[1])
               : choice == 1 ? pool(m, parts[1], 1)
                             : pointwise(m, depthwise(m, parts[1], 1), first);
    int skipped = pick(m, 2);
    x = dnn_lower_concat(&m->b, 3, parts + skipped, 3 - skipped);
    return activate(m, pointwise(m, x, pick_channels(m)));
}

/* ViT and Swin: the image's rows are windows, or all its pixels are one sequence. */
static DnnTensor *transformer_block(Maker *m, DnnTensor *image) {
    DnnBuilder *b = &m->b;
    bool is_global = image->shape.dims[1] * image->shape.dims[2] <= MOST_TOKENS;
    DnnTensor *x = dnn_lower_merge(b, image, is_global, is_global + 2);
    int heads = 1 + pick(m, 3), depth = pick_channels(m), form = pick(m, N_ATTENTION_FORMS);
    x = add(m, x,
            spelled_attention(b, tap(m, spelled_norm(b, x, 2, pick(m, N_NORM_FORMS))), heads, depth,
                              form));
    DnnTensor *hidden = tap(m, spelled_dense(b, x, pick_channels(m)));
    hidden = spelled_gelu(b, hidden, pick(m, N_GELU_FORMS));
    return dnn_build_reshape(b, add(m, x, spelled_dense(b, hidden, depth_of(image))),
                             &image->shape);
}

/* A norm of each channel or along any one axis, and a product of two computed matrices. */
static DnnTensor *statistics_block(Maker *m, DnnTensor *x) {
    DnnBuilder *b = &m->b;
    int axis = pick(m, 4), form = pick(m, N_NORM_FORMS);
    x = activate(m, axis ? spelled_norm(b, x, axis, form)
                         : dnn_lower_standardize(b, x, 1u << 1 | 1u << 2, 0.01f, NULL));
    DnnTensor *similarity =
        dnn_lower_matmul(b, x, dnn_lower_swap(b, pointwise(m, x, depth_of(x)), 2, 3));
    return dnn_lower_matmul(
        b, dnn_build_affine(b, similarity, 1.0f / (float)(depth_of(x) * x->shape.dims[2]), 0), x);
}

/* Deformable sampling, and rows that are reordered, summed up and put back. */
static DnnTensor *index_block(Maker *m, DnnTensor *x) {
    DnnBuilder *b = &m->b;
    DnnParams params = {.grid_sample = {true, pick(m, 2)}};
    params.grid_sample.padding = pick(m, 3);
    DnnTensor *grid = dnn_build_affine(b, pointwise(m, x, 2), 0.1f, 0);
    x = dnn_build_node(b, DNN_OP_GRID_SAMPLE, &params, (DnnTensor *[]){x, grid}, 2);
    int axis = 1 + pick(m, 3), size = x->shape.dims[axis];
    DnnTensor *keys = sample_constant(b, SHAPE(size));
    DnnTensor *order = dnn_lower_top_k(b, keys, 0, 1 + pick(m, size), true);
    DnnTensor *sums = dnn_lower_gather(b, x, order, axis);
    bool is_exclusive = pick(m, 2);
    sums = dnn_build_affine(b, dnn_lower_cumsum(b, sums, axis, is_exclusive, pick(m, 2)),
                            1.0f / (float)size, 0);
    DnnTensor *places = dnn_build_expand(b, dnn_lower_along(b, order, x, axis), sums->shape);
    return dnn_lower_scatter_elements(b, (DnnTensor *[]){x, places, sums}, axis,
                                      (DnnScatter){pick(m, 2), DNN_BINARY_ADD});
}

/* A CRNN: the image's rows are the steps. */
static DnnTensor *recurrent_block(Maker *m, DnnTensor *x) {
    DnnBuilder *b = &m->b;
    DnnParams params = {.cell = pick(m, 3)};
    int size = pick_channels(m), width = dnn_cell_gates(params.cell) * size;
    DnnShape shape = x->shape;
    DnnTensor *inputs[DNN_RECURRENT_N_INPUTS] = {
        spelled_dense(b, dnn_lower_merge(b, x, 0, 2), width)};
    inputs[DNN_RECURRENT_WEIGHTS] =
        dnn_build_affine(b, sample_constant(b, SHAPE(size, width)), 1.0f / (float)size, 0);
    inputs[DNN_RECURRENT_BIAS] = sample_constant(b, SHAPE(width));
    inputs[DNN_RECURRENT_STATE] =
        sample_constant(b, SHAPE(shape.dims[2], dnn_cell_states(params.cell) * size));
    x = dnn_build_node(b, DNN_OP_RECURRENT, &params, inputs, DNN_RECURRENT_N_INPUTS);
    shape.dims[3] = size;
    return dnn_build_reshape(b, dnn_lower_take(b, x, 2, 0, size), &shape);
}

/* A detector's rows from two levels, or a classifier's scores. */
static DnnTensor *add_head(Maker *m, DnnTensor *x, DnnTensor *earlier) {
    DnnBuilder *b = &m->b;
    int width = pick_channels(m);
    if (pick(m, 2)) {
        x = dnn_build_reduce(b, DNN_REDUCE_MEAN, x, 1u << 1 | 1u << 2);
        return dnn_lower_softmax(b, dnn_lower_merge(b, pointwise(m, x, width), 1, 4), 1, false);
    }
    DnnTensor *levels[] = {x, earlier};
    for (int i = 0; i < 2; i++)
        levels[i] = activate(m, dnn_lower_merge(b, pointwise(m, levels[i], width), 1, 3));
    return dnn_lower_concat(b, 1, levels, 2);
}

DnnGraph *random_network(guint32 seed) {
    static DnnTensor *(*const blocks[])(Maker *, DnnTensor *) = {
        odd_block,        plain_block,   residual_block, inverted_block,
        blaze_block,      pyramid_block, split_block,    transformer_block,
        statistics_block, index_block,   recurrent_block};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    Maker m = {sample_builder(), random};
    m.is_aligned = pick(&m, 2);
    /* The CPU joins layers only where what lies between them would not stay in its cache. */
    bool is_large = pick(&m, 6) == 0;
    DnnShape shape = {4, {1 + !pick(&m, 8)}};
    shape.dims[1] = 1 + pick(&m, MOST_SIDE) + is_large * LARGE_SIDE;
    shape.dims[2] = 1 + pick(&m, MOST_SIDE) + is_large * LARGE_SIDE;
    shape.dims[3] = pick(&m, 4) ? pick_channels(&m) : 3;
    DnnTensor *x = sample_input(&m.b, &shape), *earlier = x;
    if (is_large)
        x = pick(&m, 2) ? inverted_block(&m, x) : blaze_block(&m, x);
    for (int left = 1 + pick(&m, 4); left > 0; left--) {
        earlier = x;
        x = dnn_shape_count(&x->shape) > MOST_ELEMENTS
                ? pool(&m, x, 2)
                : blocks[pick(&m, G_N_ELEMENTS(blocks))](&m, x);
    }
    if (pick(&m, 3) == 0)
        sample_finish(&m.b, add_head(&m, x, earlier));
    return sample_finish(&m.b, x);
}
