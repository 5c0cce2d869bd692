/* Turns copies and elementwise operators into steps of strided.cl. */
#include "src/backend/opencl/ops/strided.h"
#include "src/backend/opencl/gemm/fusion.h"

#define GROUP 128
#define PARTS_AT_ONCE 4
#define MOST_TENSORS (2 + DNN_CL_MOST_LINKS)

static const char *const operator_names[] = {
    [DNN_BINARY_ADD] = "OP_ADD",     [DNN_BINARY_SUB] = "OP_SUB",   [DNN_BINARY_MUL] = "OP_MUL",
    [DNN_BINARY_DIV] = "OP_DIV",     [DNN_BINARY_MIN] = "OP_MIN",   [DNN_BINARY_MAX] = "OP_MAX",
    [DNN_BINARY_PRELU] = "OP_PRELU", [DNN_BINARY_POW] = "OP_POW",   [DNN_BINARY_EQUAL] = "OP_EQUAL",
    [DNN_BINARY_LESS] = "OP_LESS",   [DNN_BINARY_MASK] = "OP_MASK",
};

typedef struct {
    cl_int start;
    cl_int steps[DNN_MAX_RANK];
} Path;

/* `Walk` in strided.cl, which ends after the paths that it uses. Operand 0 is the output. */
typedef struct {
    cl_int count;
    cl_int dims[DNN_MAX_RANK];
    Path paths[MOST_TENSORS];
} Walk;

/* One operator of a chain. A unary one has the first input for an operand, with steps of zero. */
typedef struct {
    const char *operator_name;
    DnnUnary activation;
    DnnClTensor operand;
    bool swapped;
} Link;

/* An axis of size 1 gets step 0, which broadcasts it. */
static void set_steps(Walk *walk, int operand, const DnnShape *shape, const DnnClTensor *tensor) {
    for (int axis = 0; axis < shape->rank; axis++)
        walk->paths[operand].steps[axis] =
            dnn_size_along(shape, axis) > 1 ? dnn_step_along(shape, tensor->place.pitch, axis) : 0;
}

/* Visits the elements of `shape` in the output. */
static Walk walk_over(const DnnClOperands *o, const DnnShape *shape) {
    Walk walk = {.count = (int)dnn_shape_count(shape)};
    for (int axis = 0; axis < DNN_MAX_RANK; axis++)
        walk.dims[axis] = dnn_size_along(shape, axis);
    set_steps(&walk, 0, &o->node->output->shape, &o->output);
    return walk;
}

/* Merges axes that continue each other in all operands, since each axis costs a division. Returns
 * how many are left. */
static int merge_axes(Walk *walk) {
    int last = 0;
    for (int axis = 1; axis < DNN_MAX_RANK; axis++) {
        bool continues = true;
        for (int t = 0; t < MOST_TENSORS; t++)
            continues = continues &&
                        walk->paths[t].steps[axis] == walk->paths[t].steps[last] * walk->dims[last];
        if (continues || walk->dims[axis] == 1) {
            walk->dims[last] *= walk->dims[axis];
            continue;
        }
        last += walk->dims[last] > 1;
        walk->dims[last] = walk->dims[axis];
        for (int t = 0; t < MOST_TENSORS; t++)
            walk->paths[t].steps[last] = walk->paths[t].steps[axis];
    }
    for (int axis = last + 1; axis < DNN_MAX_RANK; axis++)
        walk->dims[axis] = 1;
    return last + 1;
}

static bool walks_in_vectors(const Walk *walk, int rank, int operand, const DnnClTensor *tensor) {
    if (operand > 0 && walk->paths[operand].steps[0] == 0)
        return true;
    bool aligned =
        walk->paths[operand].steps[0] == 1 && walk->dims[0] % 4 == 0 &&
        (tensor->place.offset / tensor->element_size + walk->paths[operand].start) % 4 == 0;
    for (int axis = 1; axis < rank; axis++)
        aligned = aligned && walk->paths[operand].steps[axis] % 4 == 0;
    return aligned;
}

static void widen_steps(Walk *walk, int lanes) {
    walk->count /= lanes;
    walk->dims[0] /= lanes;
    for (int t = 0; t < MOST_TENSORS; t++)
        walk->paths[t].steps[0] *= lanes;
}

/* A step with the output as its first argument. */
static DnnClStep *add_step(const DnnClOperands *o, const char *kernel, int lanes, int rank,
                           int n_links) {
    DnnClStep *step =
        dnn_cl_step_new(o->node, "ops/strided.cl", kernel, MIN(GROUP, o->network->max_group));
    dnn_cl_step_define(step, "LANES", lanes);
    dnn_cl_step_define(step, "RANK", rank);
    dnn_cl_step_define(step, "LINKS", n_links);
    dnn_cl_step_add_tensor(step, o->output);
    g_ptr_array_add(o->network->steps, step);
    return step;
}

static void add_walk_argument(DnnClStep *step, const Walk *walk, int n_links) {
    dnn_cl_step_add_bytes(step, walk, offsetof(Walk, paths) + (2 + n_links) * sizeof(Path));
}

static void add_link(DnnClStep *step, const Link *link, int index) {
    g_autofree char *operator_macro = g_strdup_printf("OPERATOR%d", index);
    g_autofree char *activation_macro = g_strdup_printf("ACTIVATION%d", index);
    dnn_cl_step_define_name(step, operator_macro, link->operator_name);
    dnn_cl_step_define_name(step, activation_macro, dnn_cl_activation_name(link->activation.kind));
    dnn_cl_step_add_tensor(step, link->operand);
    dnn_cl_step_add(step, cl_float2, {link->activation.a, link->activation.b});
}

static void add_walk(const DnnClOperands *o, Walk *walk, const DnnClTensor *first,
                     const Link *links, int n_links) {
    int rank = merge_axes(walk);
    int lanes = 4, spread = 0, swapped = 0;
    for (int t = 0; t < 2 + n_links; t++) {
        const DnnClTensor *tensor = t == 0 ? &o->output : t == 1 ? first : &links[t - 2].operand;
        lanes = walks_in_vectors(walk, rank, t, tensor) ? lanes : 1;
        spread |= (t > 0 && !walk->paths[t].steps[0]) << t;
    }
    widen_steps(walk, lanes);

    DnnClStep *step = add_step(o, "elementwise", lanes, rank, n_links);
    dnn_cl_step_add_tensor(step, *first);
    for (int i = 0; i < n_links; i++) {
        add_link(step, &links[i], i);
        swapped |= links[i].swapped << i;
    }
    dnn_cl_step_define(step, "SPREAD", spread);
    dnn_cl_step_define(step, "SWAPPED", swapped);
    add_walk_argument(step, walk, n_links);
    dnn_cl_step_cover(step, walk->count);
}

static void add_copy(const DnnClOperands *o, Walk *walk) {
    add_walk(o, walk, o->inputs, &(Link){.operator_name = "OP_FIRST", .operand = o->inputs[0]}, 1);
}

gboolean dnn_cl_add_chain(DnnClNetwork *network, const DnnNode *node, GError **error) {
    const DnnNode *nodes[DNN_CL_MOST_LINKS];
    int n_links = dnn_cl_chain_of(network, node, nodes);
    DnnClOperands o = {network, node, dnn_cl_tensor_in_arena(network, node->output), NULL};
    Walk walk = walk_over(&o, &node->output->shape);
    const DnnTensor *value = nodes[0]->inputs[0];
    DnnClTensor first;
    if (!dnn_cl_tensor_of(network, value, &first, error))
        return FALSE;
    set_steps(&walk, 1, &value->shape, &first);

    Link links[DNN_CL_MOST_LINKS];
    for (int i = 0; i < n_links; value = nodes[i++]->output) {
        const DnnParams *params = &nodes[i]->params;
        if (nodes[i]->op == DNN_OP_UNARY) {
            links[i] = (Link){"OP_FIRST", params->unary, first, false};
            continue;
        }
        links[i] = (Link){operator_names[params->binary.kind], params->binary.activation,
                          .swapped = nodes[i]->inputs[0] != value};
        const DnnTensor *operand = nodes[i]->inputs[!links[i].swapped];
        if (!dnn_cl_tensor_of(network, operand, &links[i].operand, error))
            return FALSE;
        set_steps(&walk, 2 + i, &operand->shape, &links[i].operand);
    }
    add_walk(&o, &walk, &first, links, n_links);
    return TRUE;
}

void dnn_cl_add_transpose(const DnnClOperands *o) {
    const DnnShape *in = &o->node->inputs[0]->shape;
    Walk walk = walk_over(o, &o->node->output->shape);
    for (int i = 0; i < in->rank; i++)
        walk.paths[1].steps[in->rank - 1 - i] = dnn_step_along(
            in, o->inputs->place.pitch, in->rank - 1 - o->node->params.permutation[i]);
    add_copy(o, &walk);
}

void dnn_cl_add_slice(const DnnClOperands *o) {
    const DnnShape *in = &o->node->inputs[0]->shape;
    const DnnSlice *slice = &o->node->params.slice;
    Walk walk = walk_over(o, &o->node->output->shape);
    for (int i = 0; i < in->rank; i++) {
        int step = dnn_step_along(in, o->inputs->place.pitch, in->rank - 1 - i);
        walk.paths[1].start += slice->start[i] * step;
        walk.paths[1].steps[in->rank - 1 - i] = slice->count[i] > 1 ? slice->step[i] * step : 0;
    }
    if (!dnn_plan_is_in_place(o->network->plan, o->node, 0))
        add_copy(o, &walk);
}

typedef struct {
    Walk walk;
    const DnnClTensor *input;
} Part;

static void add_parts(const DnnClOperands *o, Part *parts, int count) {
    int rank = 1;
    int lanes = 4;
    for (Part *part = parts; part < parts + count; part++) {
        int own = merge_axes(&part->walk);
        rank = MAX(rank, own);
        if (!walks_in_vectors(&part->walk, own, 0, &o->output) ||
            !walks_in_vectors(&part->walk, own, 1, part->input))
            lanes = 1;
    }
    DnnClStep *step = add_step(o, "concatenate", lanes, rank, 0);
    int longest = 0;
    for (int i = 0; i < PARTS_AT_ONCE; i++) {
        Part part = parts[MIN(i, count - 1)];
        widen_steps(&part.walk, lanes);
        longest = MAX(longest, part.walk.count);
        dnn_cl_step_add_tensor(step, *part.input);
        add_walk_argument(step, &part.walk, 0);
    }
    dnn_cl_step_cover(step, longest);
    step->groups[1] = count;
}

void dnn_cl_add_concat(const DnnClOperands *o) {
    const DnnShape *out = &o->node->output->shape;
    int axis = o->node->params.axis;
    Part parts[PARTS_AT_ONCE];
    int count = 0;
    int position = 0;
    for (int i = 0; i < o->node->n_inputs; i++) {
        const DnnShape *in = &o->node->inputs[i]->shape;
        parts[count] = (Part){walk_over(o, in), &o->inputs[i]};
        parts[count].walk.paths[0].start =
            position * dnn_step_along(out, o->output.place.pitch, out->rank - 1 - axis);
        set_steps(&parts[count].walk, 1, in, &o->inputs[i]);
        position += in->dims[axis];
        count += !dnn_plan_is_in_place(o->network->plan, o->node, i);
        if (count == PARTS_AT_ONCE || (count && i == o->node->n_inputs - 1)) {
            add_parts(o, parts, count);
            count = 0;
        }
    }
}
