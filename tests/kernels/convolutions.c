/* Convolutions of every kind, alone and in the chains that a backend may join. */
#include <math.h>

#include "src/base/shape.h"
#include "tests/kernels/graphs.h"

#define MAX_LAYERS 3
/* Winograd's ten points magnify rounding errors five times as much as its eight. */
#define TEN_POINT_TOLERANCE 3e-4

/* Zeros mean the plainest choice: a size, stride, dilation and group count of 1. */
typedef struct {
    int outputs; /* 0: depthwise */
    int size, stride, dilation, groups;
    const DnnWindow *window; /* else square, and padded to keep the size */
    DnnUnaryKind activation;
    int residual; /* its channels */
    bool residual_last;
} Layer;

typedef struct {
    const char *name;
    int input[4];
    int n_layers;
    Layer layers[MAX_LAYERS];
} Case;

#define ONE(...)                                                                                   \
    1, {                                                                                           \
        { __VA_ARGS__ }                                                                            \
    }
#define CLIP .activation = DNN_UNARY_CLAMP
#define LEAKY .activation = DNN_UNARY_LEAKY_RELU
#define PRELU .activation = DNN_UNARY_PRELU
#define SIGMOID .activation = DNN_UNARY_SIGMOID
#define SILU .activation = DNN_UNARY_SILU
#define HARD_SIGMOID .activation = DNN_UNARY_HARD_SIGMOID
#define HARD_SWISH .activation = DNN_UNARY_HARD_SWISH
#define LAST .residual_last = true

static const DnnWindow unpadded = {{3, 3}, {1, 1}, {1, 1}, {0, 0}, {0, 0}};
static const DnnWindow uneven = {{2, 4}, {3, 1}, {2, 1}, {0, 3}, {2, 1}};
static const DnnWindow patches = {{4, 4}, {4, 4}, {1, 1}};
static const DnnWindow row = {{1, 7}, {1, 2}, {1, 1}, {0, 3}, {0, 3}};
static const DnnWindow padded_point = {{1, 1}, {1, 1}, {1, 1}, {1, 0}, {0, 2}};
static const DnnWindow overpadded = {{3, 3}, {1, 1}, {1, 1}, {4, 11}, {5, 10}};

/* clang-format off */
static const Case cases[] = {
    {"pointwise/1-to-1",        {1, 5, 7, 1},     ONE(1)},
    {"pointwise/3-to-17",       {1, 3, 11, 3},    ONE(17, SIGMOID)},
    {"pointwise/17-to-5",       {2, 5, 5, 17},    ONE(5, LEAKY, .residual = 5)},
    {"pointwise/33-to-33",      {1, 7, 9, 33},    ONE(33, PRELU, .residual = 18)},
    {"pointwise/16-to-64",      {1, 7, 7, 16},    ONE(64, CLIP, .residual = 64, LAST)},
    {"pointwise/32-to-24",      {1, 23, 29, 32},  ONE(24, SILU, .residual = 8, LAST)},
    {"pointwise/40-to-240",     {1, 13, 14, 40},  ONE(240, HARD_SWISH)},
    {"pointwise/256-to-108",    {1, 4, 10, 256},  ONE(108, HARD_SIGMOID)},
    {"pointwise/strided",       {1, 9, 11, 12},   ONE(20, .stride = 2)},
    {"pointwise/padded",        {1, 4, 5, 6},     ONE(7, .window = &padded_point)},
    {"dense/672-to-63",         {1, 1, 1, 672},   ONE(63)},
    {"dense/2048-to-96",        {3, 1, 1, 2048},  ONE(96, SIGMOID)},

    {"stem/3x3",                {1, 32, 46, 3},   ONE(24, 3, 2, CLIP)},
    {"stem/5x5",                {1, 21, 43, 3},   ONE(32, 5, 2, PRELU)},
    {"stem/7x7",                {2, 19, 37, 3},   ONE(64, 7, 2)},
    {"stem/7x7-even",           {2, 19, 38, 3},   ONE(64, 7, 2)},
    {"stem/rgba",               {1, 10, 14, 4},   ONE(16, 5, 2)},
    {"stem/patches",            {2, 21, 24, 6},   ONE(40, .window = &patches)},
    {"stem/patches-rgb",        {1, 12, 20, 3},   ONE(24, .window = &patches)},
    {"stem/gray",               {1, 9, 23, 1},    ONE(9, 3)},
    {"window/strided",          {1, 13, 15, 17},  ONE(33, 3, 2, SILU, .residual = 33)},
    {"window/dilated",          {1, 13, 21, 8},   ONE(12, 3, 1, 3)},
    {"window/uneven",           {1, 11, 14, 5},   ONE(6, .window = &uneven)},
    {"window/row",              {1, 3, 30, 12},   ONE(48, .window = &row)},
    {"window/overpadded",       {1, 3, 2, 4},     ONE(4, .window = &overpadded)},
    {"window/past-the-image",   {1, 2, 3, 7},     ONE(2, 7)},
    {"grouped/odd",             {2, 7, 9, 15},    ONE(21, 3, .groups = 3, PRELU, .residual = 10)},
    {"grouped/pointwise",       {1, 6, 7, 32},    ONE(64, .groups = 4)},
    {"grouped/multiplier",      {1, 8, 9, 5},     ONE(10, 3, 2, .groups = 5)},

    {"square/3x3-small",        {1, 13, 11, 65},  ONE(68, 3, LEAKY, .residual = 68, LAST)},
    {"square/3x3-tiny",         {1, 6, 6, 48},    ONE(32, 3)},
    {"square/3x3",              {2, 27, 30, 33},  ONE(31, 3, PRELU, .residual = 17)},
    {"square/deep",             {2, 9, 11, 168},  ONE(200, 3, SILU, .residual = 200, LAST)},
    {"square/3x3-unpadded",     {1, 23, 26, 32},  ONE(80, .window = &unpadded, CLIP)},
    {"square/3x3-grouped",      {1, 22, 25, 40},  ONE(36, 3, .groups = 2)},
    {"square/3x3-large",        {1, 41, 47, 40},  ONE(48, 3, CLIP)},
    {"square/7x7-large",        {1, 23, 27, 32},  ONE(33, 7, .residual = 33)},
    {"square/5x5-tiny",         {1, 5, 6, 32},    ONE(17, 5)},
    {"square/3x3-narrow",       {1, 2, 61, 64},   ONE(48, 3)},
    {"square/5x5",              {1, 23, 22, 19},  ONE(24, 5, SILU)},
    {"square/7x7",              {1, 13, 15, 38},  ONE(32, 7, CLIP)},

    {"depthwise/3x3",           {2, 9, 21, 33},   ONE(0, 3, CLIP)},
    {"depthwise/3x3-aligned",   {1, 7, 7, 160},   ONE(0, 3, SILU, .residual = 160, LAST)},
    {"depthwise/3x3-unpadded",  {1, 6, 12, 2},    ONE(0, .window = &unpadded)},
    {"depthwise/3x3-overpadded", {1, 2, 3, 8},    ONE(0, .window = &overpadded)},
    {"depthwise/3x3-strided",   {1, 14, 27, 24},  ONE(0, 3, 2, HARD_SWISH)},
    {"depthwise/5x5",           {1, 27, 28, 32},  ONE(0, 5, PRELU, .residual = 19)},
    {"depthwise/5x5-tiny",      {1, 1, 2, 5},     ONE(0, 5)},
    {"depthwise/5x5-strided",   {1, 13, 26, 17},  ONE(0, 5, 2, LEAKY)},
    {"depthwise/7x7",           {1, 9, 11, 20},   ONE(0, 7, SIGMOID)},
    {"depthwise/7x7-wide",      {1, 10, 31, 40},  ONE(0, 7, CLIP, .residual = 40)},
    {"depthwise/dilated-far",   {2, 9, 37, 35},   ONE(0, 3, 1, 6, PRELU)},
    {"depthwise/dilated",       {1, 10, 19, 16},  ONE(0, 3, 1, 2)},
    {"depthwise/uneven",        {1, 11, 9, 3},    ONE(0, .window = &uneven, .residual = 3)},

    {"chain/bottleneck",        {1, 61, 55, 8},   3, {{65, CLIP}, {0, 3, 2, CLIP}, {12}}},
    {"chain/residual",          {2, 45, 13, 12},  3, {{128, SILU}, {0, 5, .residual = 7}, {12, .residual = 12}}},
    {"chain/stem",              {1, 94, 102, 3},  3, {{24, 3, 2, CLIP}, {0, 3, CLIP}, {16}}},
    {"chain/expansion",         {1, 47, 33, 5},   2, {{40, PRELU, .residual = 9}, {0, 3, 1, 2}}},
    {"chain/skipping",          {1, 83, 21, 4},   2, {{32}, {0, 2, 3}}},
    {"chain/projection",        {1, 41, 43, 32},  2, {{0, 5}, {48, PRELU, .residual = 32}}},
    {"chain/strided",           {2, 11, 13, 12},  3, {{104, SILU}, {0, 3, 2, PRELU}, {70, HARD_SWISH}}},
    {"chain/tiny",              {1, 3, 5, 4},     3, {{8, CLIP}, {0, 3, CLIP}, {4, .residual = 4}}},
    {"chain/small",             {1, 7, 7, 16},    3, {{96, CLIP}, {0, 5, CLIP}, {16, .residual = 16}}},
};
/* clang-format on */

/* An odd amount of padding has its larger half after the image. */
static DnnWindow window_of(const Layer *layer, const DnnShape *input) {
    if (layer->window)
        return *layer->window;
    DnnWindow window;
    for (int i = 0; i < 2; i++) {
        window.size[i] = MAX(layer->size, 1);
        window.stride[i] = MAX(layer->stride, 1);
        window.dilation[i] = MAX(layer->dilation, 1);
        int reach = (window.size[i] - 1) * window.dilation[i];
        int padding = MAX(0, reach - (input->dims[1 + i] - 1) % window.stride[i]);
        window.pad_before[i] = padding / 2;
        window.pad_after[i] = padding - padding / 2;
    }
    return window;
}

static DnnShape output_shape(const Layer *layer, DnnShape shape) {
    const DnnWindow w = window_of(layer, &shape);
    for (int i = 0; i < 2; i++) {
        int padded = shape.dims[1 + i] + w.pad_before[i] + w.pad_after[i];
        shape.dims[1 + i] = (padded - 1 - (w.size[i] - 1) * w.dilation[i]) / w.stride[i] + 1;
    }
    shape.dims[3] = layer->outputs ? layer->outputs : shape.dims[3];
    return shape;
}

static DnnTensor *build_layer(Builder *builder, const Layer *layer, DnnTensor *input,
                              DnnTensor *residual) {
    const int channels = input->shape.dims[3];
    const int outputs = output_shape(layer, input->shape).dims[3];
    const DnnConv conv = {
        .window = window_of(layer, &input->shape),
        .groups = layer->outputs ? MAX(layer->groups, 1) : channels,
        .activation = {layer->activation, layer->activation == DNN_UNARY_CLAMP ? -0.5F : 0.2F,
                       0.75F},
        .residual_last = layer->residual_last,
    };
    const DnnShape filter =
        SHAPE(outputs, conv.window.size[0], conv.window.size[1], channels / conv.groups);
    DnnTensor *inputs[DNN_CONV_N_INPUTS] = {
        [DNN_CONV_INPUT] = input, [DNN_CONV_RESIDUAL] = residual};
    /* Keeps the results about as large as the inputs. */
    inputs[DNN_CONV_WEIGHTS] =
        build_constant(builder, filter, sqrt(3.0 * outputs / (double)dnn_shape_count(&filter)));
    inputs[DNN_CONV_BIAS] = build_constant(builder, SHAPE(outputs), 1);
    if (layer->activation == DNN_UNARY_PRELU)
        inputs[DNN_CONV_SLOPES] = build_constant(builder, SHAPE(outputs), 1.5);
    return build_node(builder, DNN_OP_CONV, (DnnParams){.conv = conv}, inputs, DNN_CONV_N_INPUTS);
}

static DnnTensor *build_case(Builder *builder, const void *data) {
    const Case *test = data;
    DnnShape shape = SHAPE(test->input[0], test->input[1], test->input[2], test->input[3]);
    DnnTensor *tensor = build_operand(builder, shape);

    /* Residuals come first, so that no node stands between the convolutions. */
    DnnTensor *residuals[MAX_LAYERS] = {0};
    for (int i = 0; i < test->n_layers; i++) {
        shape = output_shape(&test->layers[i], shape);
        if (test->layers[i].residual)
            residuals[i] = build_operand(builder, SHAPE(shape.dims[0], shape.dims[1], shape.dims[2],
                                                        test->layers[i].residual));
    }
    for (int i = 0; i < test->n_layers; i++)
        tensor = build_layer(builder, &test->layers[i], tensor, residuals[i]);
    return tensor;
}

static void check_case(const Check *check, const void *data) {
    const Layer *layer = ((const Case *)data)->layers;
    Check own = *check;
    if (layer->outputs && layer->size == 7 && !layer->stride && !check->target->options.low_memory)
        own.tolerance = MAX(own.tolerance, TEN_POINT_TOLERANCE);
    check_graph(&own, build_case, data);
}

/* Every count of channels that ends a vector differently, on every count that ends a tile. */
static void check_sweep(const Check *check, const void *data G_GNUC_UNUSED) {
    for (int n = 1; n <= 66; n++) {
        const Case test = {
            "",
            {1, 1 + n % 3, 1 + n % 17, 1 + n % 5},
            3,
            {{n, .residual = 1 + n / 2}, {0, 3 + n % 2 * 2, 1 + n / 2 % 2}, {67 - n, 2}}};
        check_graph(check, build_case, &test);
    }
}

void check_add_convolutions(const CheckTarget *target) {
    for (guint i = 0; i < G_N_ELEMENTS(cases); i++)
        check_add(target, check_case, &cases[i], "%s", cases[i].name);
    if (target->thorough)
        check_add(target, check_sweep, NULL, "chain/sweep");
}
