/* Shape rules of the operators that rank values or follow indices. */
#include "src/graph/rules.h"

#include "src/base/limits.h"
#include "src/base/shape.h"

static gboolean check_indexed_axis(int axis, const DnnShape *shape, GError **error) {
    return dnn_check_axis(axis, shape, error) &&
           (shape->dims[axis] <= DNN_MAX_INDEX ||
            dnn_fail(error, DNN_ERROR_LIMIT, "axis %d has %d elements; the limit for indices is %d",
                     axis, shape->dims[axis], DNN_MAX_INDEX));
}

gboolean dnn_rule_top_k(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnTopK *top_k = &node->params.top_k;
    *shape = node->inputs[0]->shape;
    if (!check_indexed_axis(top_k->axis, shape, error))
        return FALSE;
    if (top_k->count < 1 || top_k->count > shape->dims[top_k->axis])
        return dnn_fail(error, DNN_ERROR_INVALID, "it takes the best %d; expected 1 to %d",
                        top_k->count, shape->dims[top_k->axis]);
    shape->dims[top_k->axis] = top_k->count;
    return TRUE;
}

gboolean dnn_rule_cumsum(const DnnNode *node, DnnShape *shape, GError **error) {
    *shape = node->inputs[0]->shape;
    return dnn_check_rank("the input", shape, 3, error);
}

gboolean dnn_rule_gather(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnShape *indices = &node->inputs[1]->shape;
    *shape = node->inputs[0]->shape;
    if (!dnn_check_rank("the input", shape, 3, error) || !check_indexed_axis(1, shape, error))
        return FALSE;
    shape->dims[1] = indices->dims[1];
    gboolean fits = indices->rank == 3;
    for (int axis = 0; axis < 3; axis++)
        fits = fits && (indices->dims[axis] == 1 || indices->dims[axis] == shape->dims[axis]);
    return fits || dnn_fail_shape(error, "the index tensor", indices, "it to fit the input");
}

gboolean dnn_rule_scatter(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnShape *indices = &node->inputs[1]->shape;
    *shape = node->inputs[0]->shape;
    return dnn_check_rank("the input", shape, 2, error) && check_indexed_axis(0, shape, error) &&
           dnn_check_rank("the index tensor", indices, 1, error) &&
           dnn_check_shape("the tensor of updates", &node->inputs[2]->shape,
                           (DnnShape){2, {indices->dims[0], shape->dims[1]}}, error);
}

gboolean dnn_rule_nms(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnShape *scores = &node->inputs[1]->shape;
    const int *dims = scores->dims, count = node->params.nms.count;
    if (!dnn_check_rank("the score tensor", scores, 3, error) ||
        !check_indexed_axis(2, scores, error) ||
        !dnn_check_shape("the box tensor", &node->inputs[0]->shape,
                         (DnnShape){3, {dims[0], dims[2], 4}}, error))
        return FALSE;
    if (count < 1 || count > dims[2])
        return dnn_fail(error, DNN_ERROR_INVALID, "it keeps %d boxes; expected 1 to %d", count,
                        dims[2]);
    *shape = (DnnShape){2, {dims[0] * dims[1] * count, DNN_NMS_FIELDS}};
    return TRUE;
}

gboolean dnn_rule_suppress(const DnnNode *node, DnnShape *shape, GError **error) {
    const DnnShape *boxes = &node->inputs[0]->shape, *scores = &node->inputs[1]->shape;
    const DnnNode *ranking = node->inputs[2]->producer;
    if (scores->rank != 2 || !dnn_shape_equal(boxes, &(DnnShape){2, {scores->dims[0], 4}}))
        return dnn_fail_shape(error, "the box tensor", boxes, "%dx4", scores->dims[0]);
    if (!ranking || ranking->op != DNN_OP_TOP_K || ranking->params.top_k.axis != 0 ||
        !dnn_shape_equal(&ranking->inputs[0]->shape, scores))
        return dnn_fail(error, DNN_ERROR_INVALID, "the third input is not the scores' ranking");
    *shape = (DnnShape){2, {node->params.suppress.count, DNN_DETECTION_FIELDS}};
    return shape->dims[0] > 0 ||
           dnn_fail(error, DNN_ERROR_INVALID, "it keeps %d results; expected some", shape->dims[0]);
}
