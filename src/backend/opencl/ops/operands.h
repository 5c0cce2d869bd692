/* What the steps of all operators but the products start from. */
#pragma once

#include "src/backend/opencl/driver/step.h"

typedef struct {
    DnnClNetwork *network;
    const DnnNode *node;
    DnnClTensor output;
    const DnnClTensor *inputs; /* by slot; an empty one is unused */
} DnnClOperands;

/* Appends a step whose first argument is the output. It defines LANES, and the kernel's name in
 * capitals. */
DnnClStep *dnn_cl_operands_add_step(const DnnClOperands *o, const char *file, const char *kernel,
                                    int group, int lanes);
/* Adds every input as an argument. */
void dnn_cl_operands_add_inputs(const DnnClOperands *o, DnnClStep *step);

/* 4 if the output and the first `n_inputs` take vectors of channels; else 1. */
int dnn_cl_operands_lanes(const DnnClOperands *o, int n_inputs);

/* The graph's (height, width) as the kernels' (x, y). */
static inline void dnn_cl_step_add_pair(DnnClStep *step, const int pair[2]) {
    dnn_cl_step_add(step, cl_int2, {pair[1], pair[0]});
}
