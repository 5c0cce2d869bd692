/* How long a convolution takes with a variant: enough to rank the variants without running them. */
#include <math.h>

#include "src/backend/opencl/variant.h"

double dnn_cl_layer_estimate(const DnnClLayer *layer, const DnnClDevice *device) {
    const DnnClVariant *v = &layer->variant;
    const DnnClGeometry *g = &layer->geometry;
    size_t grid[2];
    dnn_cl_layer_grid(layer, grid);
    double rounds = ceil((double)(grid[0] * grid[1]) / device->compute_units);
    double warps = dnn_cl_layer_group(layer) / 32.0;
    double taps = g->size[0] * g->size[1];
    int chunk = dnn_cl_layer_chunk(layer);
    double steps = v->kind >= DNN_CL_TILED
                       ? g->slice_steps
                       : taps * ceil((double)g->group_inputs / chunk / v->split);
    double issue = (v->pixels + chunk * v->quads) * 4 + v->pixels * v->quads * chunk * 0.5;
    double latency = 200;
    if (v->kind == DNN_CL_TILED)
        issue = v->depth * v->pixels * v->quads * 1.4, latency = 600;
    if (v->kind == DNN_CL_TENSOR_CORES)
        issue = v->depth * (v->pixels + v->quads * 4) / 32.0, latency = 200;
    double cycles = 1700 * 5 + fmax(rounds * warps * (steps * issue + 100), steps * latency);
    if (layer->filter)
        return (cycles + rounds * 1500 * ceil(v->down * v->pixels * g->group_inputs / 1024.0)) /
                   1700 -
               5;
    return cycles / 1700 + 3 * (g->slices > 1) + 3 * (layer->widened_bytes > 0);
}
