/* Turns every operator but the convolution into steps of general.cl. */
#include "src/backend/opencl/step.h"
#include "src/graph/ops.h"
#include "src/graph/shape.h"

#define GROUP 128
#define LINE_GROUP 256

typedef struct {
    DnnClNetwork *network;
    const DnnNode *node;
    DnnClTensor output;
    const DnnClTensor *inputs;
} Operands;

const char *dnn_cl_activation_name(DnnUnaryKind kind) {
    static const char *const names[] = {
        [DNN_UNARY_NONE] = "ACT_NONE",
        [DNN_UNARY_CLAMP] = "ACT_CLAMP",
        [DNN_UNARY_LEAKY_RELU] = "ACT_LEAKY_RELU",
        [DNN_UNARY_SIGMOID] = "ACT_SIGMOID",
        [DNN_UNARY_SILU] = "ACT_SILU",
        [DNN_UNARY_HARD_SIGMOID] = "ACT_HARD_SIGMOID",
        [DNN_UNARY_HARD_SWISH] = "ACT_HARD_SWISH",
        [DNN_UNARY_TANH] = "ACT_TANH",
        [DNN_UNARY_EXP] = "ACT_EXP",
        [DNN_UNARY_LOG] = "ACT_LOG",
        [DNN_UNARY_SQRT] = "ACT_SQRT",
        [DNN_UNARY_ABS] = "ACT_ABS",
        [DNN_UNARY_ERF] = "ACT_ERF",
        [DNN_UNARY_SIN] = "ACT_SIN",
        [DNN_UNARY_COS] = "ACT_COS",
        [DNN_UNARY_SOFTPLUS] = "ACT_SOFTPLUS",
        [DNN_UNARY_ELU] = "ACT_ELU",
        [DNN_UNARY_FLOOR] = "ACT_FLOOR",
        [DNN_UNARY_ROUND] = "ACT_ROUND",
        [DNN_UNARY_TRUNCATE] = "ACT_TRUNCATE",
    };
    return names[kind];
}

static const char *const operator_names[] = {
    [DNN_BINARY_ADD] = "OP_ADD",     [DNN_BINARY_SUB] = "OP_SUB",   [DNN_BINARY_MUL] = "OP_MUL",
    [DNN_BINARY_DIV] = "OP_DIV",     [DNN_BINARY_MIN] = "OP_MIN",   [DNN_BINARY_MAX] = "OP_MAX",
    [DNN_BINARY_PRELU] = "OP_PRELU", [DNN_BINARY_POW] = "OP_POW",   [DNN_BINARY_EQUAL] = "OP_EQUAL",
    [DNN_BINARY_LESS] = "OP_LESS",   [DNN_BINARY_MASK] = "OP_MASK",
};

/* A step with the output and one input as its first arguments. */
static DnnClStep *add_step(const Operands *o, const char *kernel, int group, int lanes, int input) {
    DnnClStep *step =
        dnn_cl_step_new(o->node, "general.cl", kernel, MIN(group, o->network->max_group));
    g_autofree char *section = g_ascii_strup(kernel, -1);
    dnn_cl_step_define(step, section, 1);
    dnn_cl_step_define(step, "LANES", lanes);
    dnn_cl_step_add_tensor(step, o->output);
    dnn_cl_step_add_tensor(step, o->inputs[input]);
    g_ptr_array_add(o->network->steps, step);
    return step;
}

static int channel_lanes(const Operands *o) {
    return dnn_cl_tensor_is_aligned(&o->output, 4) && dnn_cl_tensor_is_aligned(o->inputs, 4) ? 4
                                                                                             : 1;
}

/* Elements between neighbours along an axis, counted from the innermost. */
static int step_along(const DnnShape *shape, int pitch, int axis) {
    int step = axis ? pitch : 1;
    for (int i = 1; i < axis; i++)
        step *= shape->dims[shape->rank - 1 - i];
    return step;
}

static int size_along(const DnnShape *shape, int axis) {
    return axis < shape->rank ? shape->dims[shape->rank - 1 - axis] : 1;
}

/* `Walk` in general.cl. Operand 0 is the output. */
typedef struct {
    cl_int count;
    cl_int dims[DNN_MAX_RANK];
    cl_int starts[3];
    cl_int steps[3][DNN_MAX_RANK];
} Walk;

/* An axis of size 1 gets step 0, which broadcasts it. */
static void set_steps(Walk *walk, int operand, const DnnShape *shape, const DnnClTensor *tensor) {
    for (int axis = 0; axis < shape->rank; axis++)
        walk->steps[operand][axis] =
            size_along(shape, axis) > 1 ? step_along(shape, tensor->place.pitch, axis) : 0;
}

/* Visits the elements of `shape` in the output. */
static Walk walk_over(const Operands *o, const DnnShape *shape) {
    Walk walk = {.count = (int)dnn_shape_count(shape)};
    for (int axis = 0; axis < DNN_MAX_RANK; axis++)
        walk.dims[axis] = size_along(shape, axis);
    set_steps(&walk, 0, &o->node->output->shape, &o->output);
    return walk;
}

/* Merges axes that continue each other in all operands, since each axis costs a division. Returns
 * how many are left. */
static int merge_axes(Walk *walk) {
    int last = 0;
    for (int axis = 1; axis < DNN_MAX_RANK; axis++) {
        bool continues = true;
        for (int t = 0; t < 3; t++)
            continues =
                continues && walk->steps[t][axis] == walk->steps[t][last] * walk->dims[last];
        if (continues || walk->dims[axis] == 1) {
            walk->dims[last] *= walk->dims[axis];
            continue;
        }
        last += walk->dims[last] > 1;
        walk->dims[last] = walk->dims[axis];
        for (int t = 0; t < 3; t++)
            walk->steps[t][last] = walk->steps[t][axis];
    }
    return last + 1;
}

static bool walks_in_vectors(const Walk *walk, int rank, int operand, const DnnClTensor *tensor) {
    if (operand > 0 && walk->steps[operand][0] == 0)
        return true;
    bool aligned = walk->steps[operand][0] == 1 && walk->dims[0] % 4 == 0 &&
                   (tensor->place.offset / tensor->element_size + walk->starts[operand]) % 4 == 0;
    for (int axis = 1; axis < rank; axis++)
        aligned = aligned && walk->steps[operand][axis] % 4 == 0;
    return aligned;
}

/* `second` is NULL, with steps of zero, where only input `first` is read. */
static void add_walk(const Operands *o, Walk *walk, int first, const DnnClTensor *second,
                     const char *operator_name, DnnUnary activation) {
    const DnnClTensor *tensors[3] = {&o->output, &o->inputs[first],
                                     second ? second : &o->inputs[first]};
    int rank = merge_axes(walk);
    int lanes = 4;
    for (int t = 0; t < 3; t++)
        lanes = walks_in_vectors(walk, rank, t, tensors[t]) ? lanes : 1;
    walk->count /= lanes;
    walk->dims[0] /= lanes;
    for (int t = 0; t < 3; t++)
        walk->steps[t][0] *= lanes;

    DnnClStep *step = add_step(o, "elementwise", GROUP, lanes, first);
    dnn_cl_step_define(step, "RANK", rank);
    dnn_cl_step_define(step, "SPREAD", (walk->steps[1][0] ? 0 : 1) | (walk->steps[2][0] ? 0 : 2));
    dnn_cl_step_define_name(step, "OPERATOR", operator_name);
    dnn_cl_step_define_name(step, "ACTIVATION", dnn_cl_activation_name(activation.kind));
    dnn_cl_step_add_tensor(step, *tensors[2]);
    dnn_cl_step_add_bytes(step, walk, sizeof *walk);
    dnn_cl_step_add(step, cl_float2, {activation.a, activation.b});
    dnn_cl_step_cover(step, walk->count);
}

static void add_copy(const Operands *o, Walk *walk, int input) {
    if (!dnn_plan_is_in_place(o->network->plan, o->node, input))
        add_walk(o, walk, input, NULL, "OP_FIRST", (DnnUnary){0});
}

static void add_unary(const Operands *o) {
    Walk walk = walk_over(o, &o->node->output->shape);
    set_steps(&walk, 1, &o->node->inputs[0]->shape, &o->inputs[0]);
    add_walk(o, &walk, 0, NULL, "OP_FIRST", o->node->params.unary);
}

static void add_binary(const Operands *o) {
    const DnnBinary *binary = &o->node->params.binary;
    Walk walk = walk_over(o, &o->node->output->shape);
    for (int i = 0; i < 2; i++)
        set_steps(&walk, 1 + i, &o->node->inputs[i]->shape, &o->inputs[i]);
    add_walk(o, &walk, 0, &o->inputs[1], operator_names[binary->kind], binary->activation);
}

static void add_transpose(const Operands *o) {
    const DnnShape *in = &o->node->inputs[0]->shape;
    Walk walk = walk_over(o, &o->node->output->shape);
    for (int i = 0; i < in->rank; i++)
        walk.steps[1][in->rank - 1 - i] =
            step_along(in, o->inputs->place.pitch, in->rank - 1 - o->node->params.permutation[i]);
    add_walk(o, &walk, 0, NULL, "OP_FIRST", (DnnUnary){0});
}

static void add_slice(const Operands *o) {
    const DnnShape *in = &o->node->inputs[0]->shape;
    const DnnSlice *slice = &o->node->params.slice;
    Walk walk = walk_over(o, &o->node->output->shape);
    for (int i = 0; i < in->rank; i++) {
        int step = step_along(in, o->inputs->place.pitch, in->rank - 1 - i);
        walk.starts[1] += slice->start[i] * step;
        walk.steps[1][in->rank - 1 - i] = slice->count[i] > 1 ? slice->step[i] * step : 0;
    }
    add_copy(o, &walk, 0);
}

static void add_concat(const Operands *o) {
    const DnnShape *out = &o->node->output->shape;
    int axis = o->node->params.axis;
    int position = 0;
    for (int i = 0; i < o->node->n_inputs; i++) {
        const DnnShape *in = &o->node->inputs[i]->shape;
        Walk walk = walk_over(o, in);
        walk.starts[0] = position * step_along(out, o->output.place.pitch, out->rank - 1 - axis);
        set_steps(&walk, 1, in, &o->inputs[i]);
        add_copy(o, &walk, i);
        position += in->dims[axis];
    }
}

static void add_reshape(const Operands *o) {
    if (dnn_plan_is_in_place(o->network->plan, o->node, 0))
        return;
    size_t count = dnn_shape_count(&o->node->output->shape);
    DnnClStep *step = add_step(o, "reshape", GROUP, channel_lanes(o), 0);
    dnn_cl_step_add(step, cl_int, count);
    dnn_cl_step_cover(step, count / channel_lanes(o));
}

static void add_pad(const Operands *o) {
    const DnnShape *in = &o->node->inputs[0]->shape;
    const DnnShape *out = &o->node->output->shape;
    const DnnPad *pad = &o->node->params.pad;
    struct {
        cl_int count, out_dims[DNN_MAX_RANK], in_dims[DNN_MAX_RANK], in_steps[DNN_MAX_RANK],
            before[DNN_MAX_RANK];
    } padding = {.count = (int)dnn_shape_count(out)};
    for (int axis = 0; axis < in->rank; axis++) {
        padding.out_dims[axis] = size_along(out, axis);
        padding.in_dims[axis] = size_along(in, axis);
        padding.in_steps[axis] = step_along(in, o->inputs->place.pitch, axis);
        padding.before[axis] = pad->before[in->rank - 1 - axis];
    }
    DnnClStep *step = add_step(o, "pad", GROUP, 1, 0);
    dnn_cl_step_define(step, "RANK", in->rank);
    dnn_cl_step_define(step, "MODE", (int)pad->mode);
    dnn_cl_step_add_bytes(step, &padding, sizeof padding);
    dnn_cl_step_add(step, cl_float, pad->value);
    dnn_cl_step_cover(step, padding.count);
}

static DnnClStep *add_image_step(const Operands *o, const char *kernel) {
    const int *in = o->node->inputs[0]->shape.dims;
    const int *out = o->node->output->shape.dims;
    DnnClStep *step = add_step(o, kernel, GROUP, channel_lanes(o), 0);
    dnn_cl_step_add(step, cl_int, out[0] * out[1] * out[2]);
    dnn_cl_step_add(step, cl_int4, {out[2], out[1], in[2], in[1]});
    dnn_cl_step_cover(step, dnn_shape_count(&o->node->output->shape) / channel_lanes(o));
    return step;
}

/* The graph's (height, width) as the kernels' (x, y). */
static void add_pair(DnnClStep *step, const int pair[2]) {
    dnn_cl_step_add(step, cl_int2, {pair[1], pair[0]});
}

static void add_pool(const Operands *o) {
    const DnnPool *pool = &o->node->params.pool;
    const DnnWindow *window = &pool->window;
    const int *in = o->node->inputs[0]->shape.dims;
    int padded = pool->count_padding;
    DnnClStep *step = add_image_step(o, "pool");
    dnn_cl_step_define(step, "AVERAGE", pool->kind == DNN_POOL_AVERAGE);
    add_pair(step, window->size);
    add_pair(step, window->stride);
    add_pair(step, window->dilation);
    add_pair(step, window->pad_before);
    dnn_cl_step_add(step, cl_int4,
                    {-padded * window->pad_before[1], -padded * window->pad_before[0],
                     in[2] + padded * window->pad_after[1], in[1] + padded * window->pad_after[0]});
}

static void add_resize(const Operands *o) {
    const DnnResize *resize = &o->node->params.resize;
    DnnClStep *step = add_image_step(o, "resize");
    dnn_cl_step_define(step, "LINEAR", resize->linear);
    add_pair(step, resize->step);
    add_pair(step, resize->start);
    add_pair(step, resize->divisor);
}

/* A step over the lines that run along the axes first..last, whose length it stores. */
static DnnClStep *add_line_step(const Operands *o, const char *kernel, int first, int last,
                                int *length) {
    const DnnShape *in = &o->node->inputs[0]->shape;
    int inner = 1;
    *length = 1;
    for (int axis = first; axis < in->rank; axis++)
        *(axis <= last ? length : &inner) *= in->dims[axis];
    int lines = (int)(dnn_shape_count(in) / *length);
    int lanes = last < in->rank - 1 ? channel_lanes(o) : 1;

    DnnClStep *step = add_step(o, kernel, LINE_GROUP, lanes, 0);
    int split = *length >= 32 ? 16 : 1;
    split = MIN(*length >= 512 ? LINE_GROUP : split, step->group);
    dnn_cl_step_define(step, "SPLIT", split);
    dnn_cl_step_add(step, cl_int, lines);
    dnn_cl_step_add(step, cl_int, *length);
    dnn_cl_step_add(step, cl_int, inner);
    dnn_cl_step_cover(step, (size_t)lines / lanes * split);
    return step;
}

static void add_reduce(const Operands *o) {
    const DnnReduce *reduce = &o->node->params.reduce;
    int length = 0;
    DnnClStep *step = add_line_step(o, "reduce", reduce->first, reduce->last, &length);
    dnn_cl_step_define(step, "MAXIMUM", reduce->kind == DNN_REDUCE_MAX);
    dnn_cl_step_add(step, cl_float, reduce->kind == DNN_REDUCE_MEAN ? 1.0f / (float)length : 1);
}

static void add_softmax(const Operands *o) {
    int length = 0;
    add_line_step(o, "softmax", o->node->params.axis, o->node->params.axis, &length);
}

static void add_matmul(const Operands *o) {
    const int *left = o->node->inputs[0]->shape.dims;
    bool aligned =
        dnn_cl_tensor_is_aligned(&o->output, 4) && dnn_cl_tensor_is_aligned(&o->inputs[1], 4);
    int lanes = aligned ? 4 : 1;
    DnnClStep *step = add_step(o, "matmul", GROUP, lanes, 0);
    dnn_cl_step_add_tensor(step, o->inputs[1]);
    dnn_cl_step_add(step, cl_int2, {left[0], left[1]});
    dnn_cl_step_cover(step, dnn_shape_count(&o->node->output->shape) / lanes);
}

static void (*const adders[DNN_N_OPS])(const Operands *) = {
    [DNN_OP_POOL] = add_pool,       [DNN_OP_RESIZE] = add_resize,
    [DNN_OP_UNARY] = add_unary,     [DNN_OP_BINARY] = add_binary,
    [DNN_OP_REDUCE] = add_reduce,   [DNN_OP_SOFTMAX] = add_softmax,
    [DNN_OP_RESHAPE] = add_reshape, [DNN_OP_TRANSPOSE] = add_transpose,
    [DNN_OP_SLICE] = add_slice,     [DNN_OP_CONCAT] = add_concat,
    [DNN_OP_PAD] = add_pad,         [DNN_OP_MATMUL] = add_matmul,
};

gboolean dnn_cl_add_general(DnnClNetwork *network, const DnnNode *node, GError **error) {
    if (!adders[node->op])
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED, "%s has no OpenCL kernel",
                        dnn_op_name(node->op));
    g_autofree DnnClTensor *inputs = g_new(DnnClTensor, node->n_inputs);
    for (int i = 0; i < node->n_inputs; i++)
        if (!dnn_cl_tensor_of(network, node->inputs[i], &inputs[i], error))
            return FALSE;
    adders[node->op](
        &(Operands){network, node, dnn_cl_tensor_in_arena(network, node->output), inputs});
    return TRUE;
}
