#include "src/backend/cpu/costs.h"

#include <math.h>

#include "kernels/cpu/winograd.h"
#include "kernels/word-weights.h"

#define KIB 1024.0

/* Tasks */
#define TASKS_PER_THREAD 4         /* lets the others make up for a thread that comes late */
#define MIN_TASK_MULTIPLY_ADDS 2e5 /* less is not worth handing to a thread */
#define MIN_TASK_ELEMENTS 8e3      /* likewise */
#define SHARED_PIXEL_COST 4        /* of a value from another core, against a weight */
#define PIXEL_UNIT 24              /* whole tiles, of 6 pixels or of 8 */
#define BLOCK_PIXELS 96            /* the pixels that a panel of weights serves once it is loaded */
#define DEPTHWISE_CHANNELS 64      /* keeps a tile's inputs in the L1 cache for the next tile */
#define MAX_PANEL_BYTES (320 * KIB) /* a panel and the next, prefetched, fit the L2 cache */

/* Winograd; costs are in vector multiply-adds */
#define WEIGHT_FETCH_COST 2.0 /* of one float from memory */
#define INPUT_POINT_COST 12.0 /* transforming one vector at one point */
#define OUTPUT_POINT_COST 12.0
#define WINOGRAD_HANDICAP 1.2 /* it must win clearly, to be worth its memory and its rounding */
#define TILE_UNIT 6

/* A first layer has fewer. It gains little from bf16, and would lose the picture's last bits. */
#define LEAST_BF16_INPUTS 8

/* Chains */
#define MIN_JOINED_BYTES (192 * KIB) /* a smaller tensor stays in the L2 cache anyway */
#define MAX_REPEATED_ROWS 0.15       /* the share of an expansion that bands may compute twice */
#define STRIP_PIXELS 96

static const DnnWindow *window_of(const DnnCpuConv *conv) {
    return &conv->node->params.conv.window;
}

static double vectors_in(const DnnCpuTarget *target, int channels) {
    return dnn_divide_up(channels, target->level->lanes);
}

static double weight_count(const DnnCpuConv *conv) {
    return (double)conv->taps * conv->inputs * conv->outputs;
}

static int winograd_tiles(const DnnCpuConv *conv, int points) {
    int outputs = points - window_of(conv)->size[0] + 1;
    return dnn_divide_up(conv->height, outputs) * dnn_divide_up(conv->width, outputs);
}

/* Weights are fetched while the arithmetic runs, so the slower of the two counts. */
static double product_cost(const DnnCpuTarget *target, const DnnCpuConv *conv, int taps, int rows) {
    return taps * (double)conv->inputs * vectors_in(target, conv->outputs) *
           fmax(rows, WEIGHT_FETCH_COST * target->level->lanes);
}

static double winograd_cost(const DnnCpuTarget *target, const DnnCpuConv *conv, int points) {
    int tiles = winograd_tiles(conv, points);
    double transforms = INPUT_POINT_COST * vectors_in(target, conv->inputs) +
                        OUTPUT_POINT_COST * vectors_in(target, conv->outputs);
    return product_cost(target, conv, points * points, tiles) +
           transforms * tiles * points * points;
}

/* Points along a tile's side, or 0 for the direct algorithm. */
static int choose_winograd_points(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    const DnnWindow *window = window_of(conv);
    if (conv->arithmetic == DNN_CPU_BYTES || target->low_memory ||
        window->size[0] != window->size[1] || window->stride[0] != 1 || window->stride[1] != 1 ||
        window->dilation[0] != 1 || window->dilation[1] != 1)
        return 0;
    int best = 0;
    double least = product_cost(target, conv, conv->taps, conv->height * conv->width) *
                   dnn_cpu_conv_words(conv) / conv->inputs;
    for (int points = 4; points <= DNN_WINOGRAD_MAX_POINTS; points += 2) {
        if (!dnn_winograd_outputs(points, window->size[0]))
            continue;
        double cost = WINOGRAD_HANDICAP * winograd_cost(target, conv, points);
        if (cost < least) {
            least = cost;
            best = points;
        }
    }
    return best;
}

static int choose_panel(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    const int lanes = target->level->lanes;
    const double depth = (double)dnn_cpu_conv_words(conv) * (conv->points ? 1 : conv->taps);
    int widest = target->level->max_panel;
    if (depth * widest * sizeof(float) > MAX_PANEL_BYTES)
        widest = 2 * lanes;
    /* Weights in words come in blocks, and a panel that is narrower must not cross from one to the
     * next. */
    const int unit = conv->arithmetic == DNN_CPU_FLOATS ? lanes : MIN(widest, DNN_BLOCK_OUTPUTS);
    /* Panels are of similar widths, since a last panel of one vector would be bound by its loads.
     */
    const int panels = 1 + (conv->outputs - 1) / widest;
    return dnn_round_up(dnn_divide_up(conv->outputs, panels), unit);
}

/* About `parts` parts; if several, the same number for each thread. */
static DnnCpuCut cut_for(int threads, int length, int unit, double parts) {
    int units = MAX(1, (length + unit / 2) / unit);
    int count = (int)lround(CLAMP(parts, 1, units));
    return (DnnCpuCut){length, unit, count == 1 ? 1 : MIN(units, dnn_round_up(count, threads))};
}

static double tasks_worth(const DnnCpuTarget *target, double work, double least) {
    return target->threads == 1 ? 1 : fmin(work / least, target->threads * TASKS_PER_THREAD);
}

/* Whether its weights matter more than its pixels. Threads that divide the channels must then fetch
 * each other's results, which costs more than fetching weights. */
static bool is_deep(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    return conv->outputs >
           (double)conv->height * conv->width * (target->threads > 1 ? SHARED_PIXEL_COST : 1);
}

static DnnCpuSplit split_direct(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    const int pixels = conv->height * conv->width;
    const double work = weight_count(conv) * pixels;
    const double tasks = tasks_worth(target, work, MIN_TASK_MULTIPLY_ADDS);
    const double blocks = fmin((double)pixels / BLOCK_PIXELS, work / MIN_TASK_MULTIPLY_ADDS);
    DnnCpuSplit split = {.by_channels = conv->outputs > conv->panel && is_deep(target, conv)};
    if (split.by_channels) {
        split.space = cut_for(1, pixels, PIXEL_UNIT, blocks);
        split.channels = cut_for(target->threads, conv->outputs, conv->panel, tasks);
    } else {
        split.space = cut_for(target->threads, pixels, PIXEL_UNIT,
                              fmax(blocks, fmin(tasks, target->threads)));
        split.channels = cut_for(1, conv->outputs, conv->panel, tasks / split.space.parts);
    }
    return split;
}

static DnnCpuSplit split_depthwise(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    const double pixels = (double)conv->height * conv->width;
    const double tasks = tasks_worth(target, pixels * conv->outputs, MIN_TASK_ELEMENTS / 2);
    const double blocks = (double)conv->outputs / DEPTHWISE_CHANNELS;
    /* Divided as its neighbours are, so that a thread reads what it has written. */
    DnnCpuSplit split = {.by_channels = is_deep(target, conv)};
    split.channels =
        cut_for(split.by_channels ? target->threads : 1, conv->outputs, conv->panel, blocks);
    split.space = cut_for(split.by_channels ? 1 : target->threads, conv->height, 2,
                          split.by_channels ? tasks / split.channels.parts : tasks);
    return split;
}

/* Each block of tiles streams all the weights, so the farther those lie the larger it must be. */
static int winograd_block_tiles(const DnnCpuConv *conv) {
    const double bytes = weight_count(conv) * sizeof(float);
    return bytes < 640 * KIB ? 24 : bytes < 8192 * KIB ? 48 : 72;
}

static DnnCpuSplit split_winograd(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    const int tiles = winograd_tiles(conv, conv->points);
    const double blocks = (double)tiles / winograd_block_tiles(conv);
    /* Threads that divide the channels each transform the whole input: a last resort. */
    const bool by_channels = tiles < 24 * target->threads && conv->outputs > conv->panel;
    return (DnnCpuSplit){
        .space = by_channels
                     ? cut_for(1, tiles, TILE_UNIT, blocks)
                     : cut_for(target->threads, tiles, TILE_UNIT, fmax(blocks, target->threads)),
        .channels = cut_for(1, conv->outputs, conv->panel, by_channels ? target->threads : 1),
        .by_channels = by_channels,
    };
}

DnnCpuSplit dnn_cpu_choose_split(const DnnCpuTarget *target, const DnnCpuConv *conv) {
    if (conv->algorithm == DNN_CPU_WINOGRAD)
        return split_winograd(target, conv);
    if (conv->algorithm == DNN_CPU_DEPTHWISE)
        return split_depthwise(target, conv);
    return split_direct(target, conv);
}

static bool is_worth_strips(const DnnCpuTarget *target, const DnnCpuConv *depthwise,
                            const DnnTensor *between) {
    const int *dims = between->shape.dims;
    /* Fusing also saves the threads a barrier between the layers. */
    const double least = MIN_JOINED_BYTES / MIN(target->threads, 2);
    return !target->low_memory && depthwise->height >= 4 * target->threads &&
           (double)dims[1] * dims[2] * dims[3] * sizeof(float) >= least;
}

/* The share of the expansion that is computed twice for each edge between two bands. */
static double repeated_rows(const DnnCpuConv *depthwise) {
    const DnnWindow *window = window_of(depthwise);
    const int overlap = (window->size[0] - 1) * window->dilation[0] + 1 - window->stride[0];
    return (double)MAX(overlap, 0) / depthwise->node->inputs[DNN_CONV_INPUT]->shape.dims[1];
}

bool dnn_cpu_choose_to_join_expansion(const DnnCpuTarget *target, const DnnCpuConv *depthwise) {
    return is_worth_strips(target, depthwise, depthwise->node->inputs[DNN_CONV_INPUT]) &&
           repeated_rows(depthwise) * (target->threads - 1) <= MAX_REPEATED_ROWS;
}

bool dnn_cpu_choose_to_join_projection(const DnnCpuTarget *target, const DnnCpuConv *depthwise) {
    return is_worth_strips(target, depthwise, depthwise->node->output);
}

int dnn_cpu_choose_strip_rows(const DnnCpuConv *depthwise) {
    return MIN(depthwise->height, dnn_round_up(dnn_divide_up(STRIP_PIXELS, depthwise->width), 2));
}

DnnCpuCut dnn_cpu_choose_bands(const DnnCpuTarget *target, const DnnCpuConv *depthwise,
                               bool expands) {
    const int strips = dnn_divide_up(depthwise->height, dnn_cpu_choose_strip_rows(depthwise));
    int each = CLAMP(strips / target->threads, 1, TASKS_PER_THREAD);
    while (expands && each > 1 &&
           repeated_rows(depthwise) * (each * target->threads - 1) > MAX_REPEATED_ROWS / 2)
        each--;
    return cut_for(target->threads, depthwise->height, 2,
                   target->threads == 1 ? 1 : each * target->threads);
}

DnnCpuCut dnn_cpu_choose_cut(const DnnCpuTarget *target, int length, int unit, size_t elements) {
    return cut_for(target->threads, length, unit,
                   tasks_worth(target, (double)elements, MIN_TASK_ELEMENTS));
}

DnnCpuCut dnn_cpu_choose_product_rows(const DnnCpuTarget *target, int rows, int n_products) {
    const int least_rows = 48;
    int parts = target->threads > 1 ? dnn_divide_up(2 * target->threads, n_products) : 1;
    return (DnnCpuCut){rows, 1, CLAMP(rows / least_rows, 1, parts)};
}

DnnCpuConv dnn_cpu_choose_conv(const DnnCpuTarget *target, const DnnNode *node) {
    DnnCpuConv conv = dnn_cpu_conv_describe(target, node);
    if (conv.algorithm == DNN_CPU_DEPTHWISE)
        return conv;
    if (conv.arithmetic == DNN_CPU_FLOATS && target->uses_bf16 && conv.groups == 1 &&
        conv.inputs >= LEAST_BF16_INPUTS)
        conv.arithmetic = DNN_CPU_BF16;
    conv.points = choose_winograd_points(target, &conv);
    if (conv.points) {
        conv.arithmetic = DNN_CPU_FLOATS;
        conv.algorithm = DNN_CPU_WINOGRAD;
        conv.taps = conv.points * conv.points;
    }
    conv.panel = choose_panel(target, &conv);
    return conv;
}

int dnn_cpu_choose_whole_slots(int threads, int n_slots, guint64 multiply_adds, int n_steps) {
    /* What sharing a step costs, in its barrier and in data from other cores' caches. */
    const double barrier_multiply_adds = 400e3;
    double shared_time =
        1.0 / threads + barrier_multiply_adds * n_steps / (double)MAX(multiply_adds, 1);
    int rest = n_slots % threads;
    return rest > 1 && rest * shared_time > 1 ? n_slots : n_slots - rest;
}
