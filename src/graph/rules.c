/* Shape rules of the operators that take any rank. */
#include "src/graph/rules.h"

#include "src/base/limits.h"
#include "src/base/shape.h"

gboolean dnn_fail_shape(GError **error, const char *what, const DnnShape *found,
                        const char *expected, ...) {
    va_list arguments;
    va_start(arguments, expected);
    g_autofree char *expectation = g_strdup_vprintf(expected, arguments);
    va_end(arguments);
    g_autofree char *text = dnn_shape_to_string(found);
    return dnn_fail(error, DNN_ERROR_INVALID, "%s is %s; expected %s", what, text, expectation);
}

gboolean dnn_check_fusable(const DnnUnary *activation, GError **error) {
    return (dnn_unary_is_fusable(activation->kind) && activation->kind != DNN_UNARY_PRELU) ||
           dnn_fail(error, DNN_ERROR_INVALID, "function %d cannot end this node", activation->kind);
}

gboolean dnn_check_axis(int axis, const DnnShape *shape, GError **error) {
    return (axis >= 0 && axis < shape->rank) ||
           dnn_fail_shape(error, "the input", shape, "it to have an axis %d", axis);
}

gboolean dnn_check_rank(const char *what, const DnnShape *shape, int rank, GError **error) {
    return shape->rank == rank || dnn_fail_shape(error, what, shape, "%d axes", rank);
}

gboolean dnn_check_shape(const char *what, const DnnShape *found, DnnShape expected,
                         GError **error) {
    if (dnn_shape_equal(found, &expected))
        return TRUE;
    g_autofree char *text = dnn_shape_to_string(&expected);
    return dnn_fail_shape(error, what, found, "%s", text);
}

gboolean dnn_check_constant(const char *what, const DnnTensor *tensor, GError **error) {
    return (tensor && dnn_tensor_is_constant(tensor)) ||
           dnn_fail(error, DNN_ERROR_UNSUPPORTED, "the %s must be constant", what);
}

gboolean dnn_check_per_channel(const char *what, const DnnTensor *tensor, int channels,
                               GError **error) {
    return dnn_check_constant(what, tensor, error) &&
           (dnn_shape_count(&tensor->shape) == (size_t)channels ||
            dnn_fail(error, DNN_ERROR_INVALID, "found %zu values for the %s; expected %d",
                     dnn_shape_count(&tensor->shape), what, channels));
}

static gboolean set_size(DnnShape *shape, int axis, gint64 size, GError **error) {
    if (size > DNN_MAX_ELEMENTS)
        return dnn_fail(error, DNN_ERROR_LIMIT, "axis %d grows past the limit of %d elements", axis,
                        DNN_MAX_ELEMENTS);
    shape->dims[axis] = (int)size;
    return TRUE;
}

gboolean dnn_rule_same_shape(const DnnNode *node, DnnShape *shape, G_GNUC_UNUSED GError **error) {
    *shape = node->inputs[0]->shape;
    return TRUE;
}

gboolean dnn_rule_unary(const DnnNode *node, DnnShape *shape, GError **error) {
    *shape = node->inputs[0]->shape;
    return node->params.unary.kind != DNN_UNARY_PRELU ||
           dnn_fail(error, DNN_ERROR_INVALID, "PReLU has no slopes; expected a binary node");
}

static gboolean broadcast(const DnnShape *left, const DnnShape *right, DnnShape *shape,
                          GError **error) {
    const DnnShape *shorter = left->rank < right->rank ? left : right;
    *shape = shorter == left ? *right : *left;
    for (int i = 0; i < shorter->rank; i++) {
        int *size = &shape->dims[shape->rank - shorter->rank + i];
        if (*size != shorter->dims[i] && *size != 1 && shorter->dims[i] != 1) {
            g_autofree char *other = dnn_shape_to_string(left);
            return dnn_fail_shape(error, "the second input", right,
                                  "a shape that broadcasts with %s", other);
        }
        *size = MAX(*size, shorter->dims[i]);
    }
    return TRUE;
}

gboolean dnn_rule_binary(const DnnNode *node, DnnShape *shape, GError **error) {
    return dnn_check_fusable(&node->params.binary.activation, error) &&
           broadcast(&node->inputs[0]->shape, &node->inputs[1]->shape, shape, error);
}

gboolean dnn_rule_reduce(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnReduce *reduce = &node->params.reduce;
    *shape = node->inputs[0]->shape;
    if (!dnn_check_axis(reduce->first, shape, error) || !dnn_check_axis(reduce->last, shape, error))
        return FALSE;
    for (int axis = reduce->first; axis <= reduce->last; axis++)
        shape->dims[axis] = 1;
    return reduce->first <= reduce->last ||
           dnn_fail(error, DNN_ERROR_INVALID, "the axes are %d to %d; expected them to rise",
                    reduce->first, reduce->last);
}

gboolean dnn_rule_softmax(const DnnNode *node, DnnShape *shape, GError **error) {
    *shape = node->inputs[0]->shape;
    return dnn_check_axis(node->params.axis, shape, error);
}

gboolean dnn_rule_reshape(const DnnNode *node, DnnShape *shape, GError **error) {
    size_t count = dnn_shape_count(&node->inputs[0]->shape);
    *shape = node->params.shape;
    return dnn_shape_check(shape, error) &&
           (dnn_shape_count(shape) == count ||
            dnn_fail_shape(error, "the new shape", shape, "%zu elements", count));
}

gboolean dnn_rule_transpose(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnShape *input = &node->inputs[0]->shape;
    bool taken[DNN_MAX_RANK] = {false};
    shape->rank = input->rank;
    for (int i = 0; i < input->rank; i++) {
        int axis = node->params.permutation[i];
        if (!dnn_check_axis(axis, input, error))
            return FALSE;
        if (taken[axis])
            return dnn_fail(error, DNN_ERROR_INVALID, "the permutation has axis %d twice", axis);
        taken[axis] = true;
        shape->dims[i] = input->dims[axis];
    }
    return TRUE;
}

gboolean dnn_rule_slice(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnSlice *slice = &node->params.slice;
    *shape = node->inputs[0]->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        gint64 first = slice->start[axis];
        gint64 last = first + ((gint64)slice->count[axis] - 1) * slice->step[axis];
        if (slice->count[axis] < 1 || MIN(first, last) < 0 || MAX(first, last) >= shape->dims[axis])
            return dnn_fail(error, DNN_ERROR_INVALID,
                            "it takes %d elements from %d in steps of %d; axis %d has %d",
                            slice->count[axis], slice->start[axis], slice->step[axis], axis,
                            shape->dims[axis]);
        shape->dims[axis] = slice->count[axis];
    }
    return TRUE;
}

gboolean dnn_rule_concat(const DnnNode *node, DnnShape *shape, GError **error) {
    int axis = node->params.axis;
    gint64 total = 0;
    *shape = node->inputs[0]->shape;
    if (!dnn_check_axis(axis, shape, error))
        return FALSE;
    for (int i = 0; i < node->n_inputs; i++) {
        const DnnShape *part = &node->inputs[i]->shape;
        shape->dims[axis] = part->dims[axis];
        if (!dnn_shape_equal(part, shape)) {
            g_autofree char *first = dnn_shape_to_string(&node->inputs[0]->shape);
            return dnn_fail_shape(error, "an input", part, "%s apart from axis %d", first, axis);
        }
        total += part->dims[axis];
    }
    return set_size(shape, axis, total, error);
}

gboolean dnn_rule_pad(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnPad *pad = &node->params.pad;
    *shape = node->inputs[0]->shape;
    if (!dnn_check_axis(0, shape, error))
        return FALSE;
    for (int axis = 0; axis < shape->rank; axis++) {
        int before = pad->before[axis], after = pad->after[axis], size = shape->dims[axis];
        int most = pad->mode == DNN_PAD_REFLECT ? size - 1 : DNN_MAX_ELEMENTS;
        if (MIN(before, after) < 0 || MAX(before, after) > most)
            return dnn_fail(error, DNN_ERROR_INVALID,
                            "axis %d is padded by %d and %d; expected 0 to %d", axis, before, after,
                            most);
        if (!set_size(shape, axis, (gint64)size + before + after, error))
            return FALSE;
    }
    return TRUE;
}
