#include "src/graph/weights.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/word-weights.h"
#include "src/graph/edit.h"

#define MOST_STEPS 255
/* Of a filter's largest weight. Two different fractions of 255 or fewer steps lie 1.5e-5 apart. */
#define TOLERANCE 1e-6F
/* With more bytes in a sum, it could overflow 32 bits. */
#define MOST_TERMS 65536
/* Padding may make the bytes of a tiny layer so much larger than its floats. */
#define MOST_GROWTH 1024
#define CACHE_LINE 64

typedef struct {
    size_t outputs, group_outputs;
    size_t taps, inputs, words; /* the last two of a tap */
} Sizes;

static Sizes sizes_of(const DnnNode *conv) {
    const int *dims = conv->inputs[DNN_CONV_WEIGHTS]->shape.dims;
    return (Sizes){dims[0], dims[0] / conv->params.conv.groups, (size_t)dims[1] * dims[2], dims[3],
                   (dims[3] + DNN_WORD_BYTES - 1) / DNN_WORD_BYTES};
}

/* Where the bytes of a tap start. */
static gint8 *tap_of(const DnnByteWeights *weights, Sizes sizes, size_t output, int pass,
                     size_t tap) {
    size_t word =
        dnn_word_index(output % sizes.group_outputs, (pass * sizes.taps + tap) * sizes.words,
                       weights->passes * sizes.taps * sizes.words);
    return weights->values + output / sizes.group_outputs * weights->group_bytes +
           word * DNN_WORD_BYTES;
}

static size_t input_offset(size_t input) {
    return input / DNN_WORD_BYTES * DNN_WORD_BYTES * DNN_BLOCK_OUTPUTS + input % DNN_WORD_BYTES;
}

/* For a number within 2^22 of 0. Without SSE4, rintf() is a call. */
static float nearest_whole(float x) {
    return (x + 0x1.8p23F) - 0x1.8p23F;
}

typedef struct {
    const float *values;
    size_t count;
    float low, high, largest;
    size_t misfit; /* the weight that ended the last try, and is likely to end the next */
} Filter;

static Filter measure(const float *values, size_t count) {
    Filter filter = {.values = values, .count = count};
    for (size_t i = 0; i < count; i++) {
        filter.low = MIN(values[i], filter.low);
        filter.high = MAX(values[i], filter.high);
    }
    filter.largest = MAX(filter.high, -filter.low);
    return filter;
}

/* Whether all weights are whole numbers of steps, if the largest is so many. */
static bool fits(Filter *filter, int steps) {
    const float factor = (float)steps / filter->largest;
    for (size_t n = 0, i = filter->misfit; n < filter->count;
         n++, i = i + 1 < filter->count ? i + 1 : 0) {
        const float x = filter->values[i] * factor;
        if (!(fabsf(x - nearest_whole(x)) <= TOLERANCE * (float)steps)) {
            filter->misfit = i;
            return false;
        }
    }
    return true;
}

/* Returns the passes that the filter needs, or 0 if it is not quantised. A byte reaches further
 * below 0 than above, so the scale's sign puts the largest weight there. */
static int find_scale(Filter filter, float *scale) {
    filter.largest = filter.largest > 0 ? filter.largest : 1;
    int steps = 1;
    while (steps <= MOST_STEPS && !fits(&filter, steps))
        steps++;
    const float step = filter.largest / (float)steps;
    const float highest = nearest_whole(MIN(filter.high, -filter.low) / step);
    *scale = filter.high > -filter.low ? -step : step;
    if (steps > MOST_STEPS || !isnormal(step) || highest > 2 * G_MAXINT8)
        return 0;
    return -steps >= G_MININT8 && highest <= G_MAXINT8 ? 1 : 2;
}

static void store_filter(DnnByteWeights *weights, Sizes sizes, size_t output, const float *values) {
    const float factor = 1 / weights->scales[output];
    for (size_t tap = 0; tap < sizes.taps; tap++) {
        gint8 *first = tap_of(weights, sizes, output, 0, tap);
        gint8 *last = tap_of(weights, sizes, output, weights->passes - 1, tap);
        for (size_t i = 0; i < sizes.inputs; i++) {
            const int number = (int)nearest_whole(*values++ * factor);
            const int part = CLAMP(number, G_MININT8, G_MAXINT8);
            last[input_offset(i)] = (gint8)(number - part);
            first[input_offset(i)] = (gint8)part;
            weights->sums[output] += number;
        }
    }
}

void dnn_byte_weights_free(DnnByteWeights *weights) {
    free(weights->values);
    g_free(weights->scales);
    g_free(weights->sums);
    g_free(weights);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnByteWeights, dnn_byte_weights_free)

/* NULL if they have to stay floats. */
static DnnByteWeights *narrow(const DnnNode *conv) {
    const Sizes sizes = sizes_of(conv);
    const float *values = conv->inputs[DNN_CONV_WEIGHTS]->data;
    const size_t count = sizes.taps * sizes.inputs;
    g_autoptr(DnnByteWeights) weights = g_new0(DnnByteWeights, 1);
    weights->scales = g_new(float, sizes.outputs);
    weights->sums = g_new0(gint32, sizes.outputs);
    for (size_t output = 0; output < sizes.outputs; output++) {
        const int passes =
            find_scale(measure(values + output * count, count), &weights->scales[output]);
        if (!passes)
            return NULL;
        weights->passes = MAX(weights->passes, passes);
    }
    const size_t terms = weights->passes * sizes.taps * sizes.words * DNN_WORD_BYTES;
    weights->group_bytes = terms * dnn_whole_blocks(sizes.group_outputs);
    const size_t bytes = weights->group_bytes * conv->params.conv.groups;
    if (terms > MOST_TERMS || bytes > sizes.outputs * count * sizeof(float) + MOST_GROWTH ||
        !(weights->values = aligned_alloc(CACHE_LINE, bytes)))
        return NULL;
    memset(weights->values, 0, bytes);
    for (size_t output = 0; output < sizes.outputs; output++)
        store_filter(weights, sizes, output, values + output * count);
    return g_steal_pointer(&weights);
}

/* A group's inputs must start at a word. */
static bool is_dense_in_words(const DnnNode *node) {
    return node->op == DNN_OP_CONV &&
           (node->params.conv.groups == 1 || sizes_of(node).inputs % DNN_WORD_BYTES == 0);
}

gboolean dnn_graph_narrow_weights(DnnGraph *graph, GError **error) {
    if (!dnn_graph_is_quantized(graph))
        return TRUE;
    for (guint i = 0; i < graph->nodes->len; i++) {
        DnnNode *node = dnn_graph_node(graph, i);
        g_autoptr(DnnByteWeights) weights = is_dense_in_words(node) ? narrow(node) : NULL;
        if (!weights)
            continue;
        DnnTensor *tensor =
            dnn_graph_add_tensor(graph, &node->inputs[DNN_CONV_WEIGHTS]->shape, error);
        if (!tensor)
            return FALSE;
        tensor->byte_weights = g_steal_pointer(&weights);
        node->inputs[DNN_CONV_WEIGHTS] = tensor;
    }
    dnn_graph_tidy(graph);
    return TRUE;
}

static void widen_filter(const DnnByteWeights *weights, Sizes sizes, size_t output, float *values) {
    for (size_t tap = 0; tap < sizes.taps; tap++) {
        const gint8 *first = tap_of(weights, sizes, output, 0, tap);
        const gint8 *second = weights->passes > 1 ? tap_of(weights, sizes, output, 1, tap) : NULL;
        for (size_t i = 0; i < sizes.inputs; i++)
            *values++ = weights->scales[output] *
                        (float)(first[input_offset(i)] + (second ? second[input_offset(i)] : 0));
    }
}

const float *dnn_conv_filters(const DnnNode *conv, size_t first, size_t count, float **copy) {
    const DnnTensor *tensor = conv->inputs[DNN_CONV_WEIGHTS];
    const Sizes sizes = sizes_of(conv);
    const size_t size = sizes.taps * sizes.inputs;
    if (!tensor->byte_weights)
        return tensor->data + first * size;
    *copy = g_new(float, count *size);
    for (size_t i = 0; i < count; i++)
        widen_filter(tensor->byte_weights, sizes, first + i, *copy + i * size);
    return *copy;
}
