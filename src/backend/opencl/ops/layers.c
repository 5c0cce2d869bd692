#include "src/backend/opencl/ops/layers.h"

#include "kernels/cpu/reference/walk.h"
#include "src/base/shape.h"

#define NORM_GROUP 128
#define LONG_NORM_GROUP 256
#define RECURRENT_GROUP 256
/* Rows of work-items in attention's group. */
#define ATTENTION_DOWN 8
/* Groups for each compute unit from which attention takes more queries in each. */
#define ATTENTION_WAVES 4

void dnn_cl_add_norm(const DnnClOperands *o) {
    const DnnNorm *norm = &o->node->params.norm;
    const DnnShape *shape = &o->node->output->shape;
    int rows = (int)dnn_span(shape, norm->first, shape->rank - 1);
    int width = dnn_shape_channels(shape) / norm->groups;
    int lanes = width == 1 || width % 4 == 0 ? dnn_cl_operands_lanes(o, 1) : 1;
    int length = rows * MAX(width / lanes, 1);
    int lines = (int)(dnn_shape_count(shape) / length / lanes);
    DnnClStep *step = dnn_cl_operands_add_step(o, "ops/norm.cl", "norm",
                                               length > 1024 ? LONG_NORM_GROUP : NORM_GROUP, lanes);
    /* Few sizes, since each is a program to build. */
    int split = MIN(length > 64 ? step->group : 16, step->group);
    dnn_cl_step_define(step, "SPLIT", split);
    dnn_cl_step_define(step, "LANES_APART", width < lanes);
    dnn_cl_step_define(step, "ONE_ROW", rows == 1);
    dnn_cl_step_define(step, "CENTERS", norm->centers);
    dnn_cl_step_define_name(step, "ACTIVATION", dnn_cl_activation_name(norm->activation.kind));
    dnn_cl_operands_add_inputs(o, step);
    dnn_cl_step_add(step, cl_int, lines);
    dnn_cl_step_add(step, cl_int, rows);
    dnn_cl_step_add(step, cl_int, width);
    dnn_cl_step_add(step, cl_float, norm->epsilon);
    dnn_cl_step_add(step, cl_float2, {norm->activation.a, norm->activation.b});
    dnn_cl_step_cover(step, (size_t)lines * split);
}

/* The macros of attention.cl. */
typedef struct {
    int down, across, rows;
} AttentionTile;

/* Of `Shared` there. */
static size_t attention_bytes(AttentionTile tile, int depth) {
    size_t queries = (size_t)tile.down * tile.rows, pitch = dnn_cl_divide_up(depth, 4) | 1;
    return (queries + 4 * (size_t)tile.across) * pitch * sizeof(cl_float4) +
           queries * (tile.across + 1) * (sizeof(cl_float4) + sizeof(cl_float));
}

static AttentionTile choose_attention_tile(const DnnClNetwork *network, int depth, int n_queries,
                                           int n_heads) {
    const DnnClDevice *device = &network->backend->context->device;
    AttentionTile tile = {.across = MIN(16, network->max_group), .rows = 2};
    tile.down = MIN(ATTENTION_DOWN, network->max_group / tile.across);
    while (tile.across > 1 && attention_bytes(tile, depth) > device->local_memory)
        tile.across /= 2;
    AttentionTile larger = {tile.down, tile.across, 2 * tile.rows};
    size_t groups = dnn_cl_divide_up(n_queries, (size_t)larger.down * larger.rows) * n_heads *
                    network->backend->base.info.options.usual_batch;
    return groups >= (size_t)ATTENTION_WAVES * device->compute_units &&
                   attention_bytes(larger, depth) <= device->local_memory
               ? larger
               : tile;
}

void dnn_cl_add_attention(const DnnClOperands *o) {
    const DnnAttention *attention = &o->node->params.attention;
    const DnnTensor *bias = o->node->inputs[DNN_ATTENTION_BIAS];
    const int *result = o->node->output->shape.dims,
              *keys = o->node->inputs[DNN_ATTENTION_KEYS]->shape.dims;
    int depth = keys[2] / attention->heads, value_depth = result[2] / attention->heads;
    int n_heads = result[0] * attention->heads;
    AttentionTile tile =
        choose_attention_tile(o->network, MAX(depth, value_depth), result[1], n_heads);
    int lanes = depth % 4 || value_depth % 4 ? 1 : dnn_cl_operands_lanes(o, DNN_ATTENTION_BIAS);
    DnnClStep *step = dnn_cl_operands_add_step(o, "ops/attention.cl", "attention",
                                               tile.down * tile.across, lanes);
    step->multiply_adds = dnn_node_multiply_adds(o->node);
    dnn_cl_step_define(step, "ACROSS", tile.across);
    dnn_cl_step_define(step, "ROWS", tile.rows);
    dnn_cl_step_define(step, "DEPTH", depth);
    dnn_cl_step_define(step, "VALUE_DEPTH", value_depth);
    dnn_cl_step_define(step, "HAS_BIAS", bias != NULL);
    dnn_cl_operands_add_inputs(o, step);
    dnn_cl_step_add(step, cl_int, attention->heads);
    dnn_cl_step_add(step, cl_int, result[1]);
    dnn_cl_step_add(step, cl_int, keys[1]);
    dnn_cl_step_add(step, cl_int2,
                    {bias ? bias->shape.dims[0] : 1, bias ? bias->shape.dims[1] : 1});
    dnn_cl_step_add(step, cl_float, attention->scale);
    step->groups[0] = dnn_cl_divide_up(result[1], (size_t)tile.down * tile.rows);
    step->groups[1] = n_heads;
}

void dnn_cl_add_recurrent(const DnnClOperands *o) {
    const int *dims = o->node->output->shape.dims;
    DnnClStep *step =
        dnn_cl_operands_add_step(o, "ops/recurrent.cl", "recurrent", RECURRENT_GROUP, 1);
    step->multiply_adds = dnn_node_multiply_adds(o->node);
    dnn_cl_step_define(step, "CELL", (int)o->node->params.cell);
    dnn_cl_step_define(step, "SIZE", o->node->inputs[DNN_RECURRENT_WEIGHTS]->shape.dims[0]);
    dnn_cl_operands_add_inputs(o, step);
    dnn_cl_step_add(step, cl_int, dims[0]);
    dnn_cl_step_add(step, cl_int, dims[1]);
    step->groups[0] = dims[1];
}
