/* Copies and chains of elementwise operators, over any strides. */
#pragma once

#include "src/backend/opencl/ops/operands.h"
#include "src/base/shape.h"

/* These append steps of strided.cl. */
gboolean dnn_cl_add_chain(DnnClNetwork *network, const DnnNode *node, GError **error);
/* The first input, which has the output's shape. */
void dnn_cl_add_copy(const DnnClOperands *o);
void dnn_cl_add_transpose(const DnnClOperands *o);
void dnn_cl_add_slice(const DnnClOperands *o);
void dnn_cl_add_concat(const DnnClOperands *o);

/* Elements between neighbours along an axis, counted from the innermost. */
static inline int dnn_step_along(const DnnShape *shape, int pitch, int axis) {
    int step = axis ? pitch : 1;
    for (int i = 1; i < axis; i++)
        step *= shape->dims[shape->rank - 1 - i];
    return step;
}

static inline int dnn_size_along(const DnnShape *shape, int axis) {
    return axis < shape->rank ? shape->dims[shape->rank - 1 - axis] : 1;
}
