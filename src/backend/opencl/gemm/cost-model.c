#include "src/backend/opencl/gemm/cost-model.h"

#include <math.h>

#include "src/backend/opencl/gemm/layer.h"

#define WARP 32
#define FITTED_LANES 128.0
#define FITTED_MEGAHERTZ 1980.0
/* Published launch latencies of integrated GPUs are several times a discrete one's. */
#define INTEGRATED_LAUNCH_FACTOR 4
/* What is left of a tiled step with half arithmetic. */
#define FP16_MATH_SHARE 0.75
/* See bottleneck.cl. */
#define EXPANSION_RUN 4

typedef struct {
    double launch, helper_launch;  /* microseconds; a helper widens or combines */
    double load, multiply, output; /* nanoseconds of a compute unit, for a warp's */
    double filter_tap;             /* the same, for a separable layer's first half */
    double wait, window_wait;      /* nanoseconds in each step; more if the window is not a pixel */
    double serial;                 /* how much longer a warp's work takes when it runs alone */
    double helper_load;            /* nanoseconds for a compute unit to move 128 values */
} Costs;

// clang-format off
static const Costs costs[] = {
    [DNN_CL_DEPTHWISE]    = {7.2, 0,   3.6, 0.14, 21,  0,  12,  5,   13,  0},
    [DNN_CL_DIRECT]       = {7.8, 0,   1.8, 0.21, 14,  0,  37,  54,  3.6, 0},
    [DNN_CL_SEPARABLE]    = {8.6, 0,   1.9, 0.15, 1.5, 10, 91,  0,   1.3, 0},
    [DNN_CL_BOTTLENECK]   = {9.0, 0,   1.9, 0.15, 1.5, 5,  91,  0,   1.3, 0},
    [DNN_CL_TILED]        = {8.9, 7.7, 9.6, 0.15, 14,  0,  427, 0,   0,   24},
    [DNN_CL_TENSOR_CORES] = {8.2, 8.5, 4.1, 0.01, 17,  0,  120, 115, 2.2, 11},
};
// clang-format on

/* What one work-item does. */
typedef struct {
    double steps, loads, multiplies; /* the last two in each step */
    double outputs, filter_taps;
} Work;

static Work work_of(const DnnClLayer *layer) {
    const DnnClVariant *v = &layer->variant;
    const DnnClGeometry *g = &layer->geometry;
    double chunk = dnn_cl_layer_chunk(layer);
    double group = dnn_cl_layer_group(layer);
    double rows = v->items_m * v->pixels;
    Work work = {.outputs = v->pixels * v->quads / (v->kind == DNN_CL_TENSOR_CORES ? WARP : 1.0)};
    if (v->kind == DNN_CL_DEPTHWISE) {
        work.steps = g->size[0];
        work.loads = v->pixels - 1 + 2 * g->size[1];
        work.multiplies = work.outputs * 4 * g->size[1];
    } else if (dnn_cl_variant_is_gemm(v)) {
        work.steps = g->steps_per_split;
        work.loads = v->tile_k * (rows + v->items_n * v->quads * 4) / group / chunk;
        work.multiplies = work.outputs * 4 * v->tile_k;
    } else {
        work.steps = g->size[0] * g->size[1] * ceil(g->group_inputs / chunk / v->items_k);
        work.loads = v->pixels * (chunk == 4 ? 1 : chunk) + chunk * v->quads;
        work.multiplies = work.outputs * 4 * chunk;
    }
    if (layer->filter) {
        const int *size = layer->filter->geometry.size;
        work.filter_taps = ceil(rows * g->group_inputs / 4 / group) * size[0] * size[1];
    }
    return work;
}

/* Steps like the projection's own, but of EXPANSION_RUN pixels. */
static Work expansion_work(const DnnClLayer *layer) {
    if (!layer->expansion)
        return (Work){0};
    double runs = dnn_cl_divide_up(dnn_cl_layer_halo(layer), EXPANSION_RUN);
    double rounds = dnn_cl_divide_up(layer->geometry.group_inputs / 4, layer->quads_at_once) *
                    ceil(runs * layer->quads_at_once / dnn_cl_layer_group(layer));
    return (Work){.steps = rounds * layer->expansion->source_inputs / 4,
                  .loads = EXPANSION_RUN + 4,
                  .multiplies = EXPANSION_RUN * 16,
                  .outputs = rounds * EXPANSION_RUN};
}

/* Nanoseconds of a compute unit, for a warp. */
static double cost_of(const Work *work, const Costs *cost) {
    return work->steps * (cost->load * work->loads + cost->multiply * work->multiplies) +
           cost->output * work->outputs + cost->filter_tap * work->filter_taps;
}

double dnn_cl_layer_estimate(const DnnClLayer *layer, const DnnClBackend *backend) {
    const DnnClDevice *device = &backend->context->device;
    const DnnClGeometry *g = &layer->geometry;
    const Costs *cost = &costs[layer->variant.kind];
    double share = (double)backend->base.info.options.usual_batch / device->compute_units;
    size_t grid[2];
    dnn_cl_layer_grid(layer, grid);
    double warps = ceil((double)(grid[0] * grid[1]) * share) * dnn_cl_layer_group(layer) / WARP;

    Work work = work_of(layer), expansion = expansion_work(layer);
    double each = (cost_of(&work, cost) + cost_of(&expansion, cost)) *
                  (layer->variant.fp16_math ? FP16_MATH_SHARE : 1);
    double wait = cost->wait + (g->size[0] * g->size[1] > 1 ? cost->window_wait : 0);
    double moved =
        (double)(layer->partial_bytes + layer->padded_input_bytes) / sizeof(float) / 128 * share;
    double narrowness = FITTED_LANES / device->lanes;
    double nanoseconds = hypot(warps * each * narrowness,
                               (work.steps + expansion.steps) * wait + cost->serial * each) +
                         cost->helper_load * moved * narrowness;
    double launches =
        cost->launch + cost->helper_launch * (!!layer->partial_bytes + !!layer->padded_input_bytes);
    double time = launches * (device->unified_memory ? INTEGRATED_LAUNCH_FACTOR : 1) +
                  nanoseconds / 1000 * FITTED_MEGAHERTZ / CLAMP(device->megahertz, 300, 3000);
    return time - (layer->filter ? dnn_cl_layer_estimate(layer->filter, backend) : 0) -
           (layer->expansion ? dnn_cl_layer_estimate(layer->expansion, backend) : 0);
}
