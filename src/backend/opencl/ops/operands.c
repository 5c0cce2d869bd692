#include "src/backend/opencl/ops/operands.h"

DnnClStep *dnn_cl_operands_add_step(const DnnClOperands *o, const char *file, const char *kernel,
                                    int group, int lanes) {
    DnnClStep *step = dnn_cl_step_append(o->network, o->node, file, kernel, group);
    g_autofree char *section = g_ascii_strup(kernel, -1);
    dnn_cl_step_define(step, section, 1);
    dnn_cl_step_define(step, "LANES", lanes);
    dnn_cl_step_add_tensor(step, o->output);
    return step;
}

void dnn_cl_operands_add_inputs(const DnnClOperands *o, DnnClStep *step) {
    for (int slot = 0; slot < o->node->n_inputs; slot++)
        dnn_cl_step_add_tensor(step, o->inputs[slot]);
}

int dnn_cl_operands_lanes(const DnnClOperands *o, int n_inputs) {
    bool aligned = dnn_cl_tensor_is_aligned(&o->output, 4);
    for (int slot = 0; slot < n_inputs; slot++)
        aligned = aligned && dnn_cl_tensor_is_aligned(&o->inputs[slot], 4);
    return aligned ? 4 : 1;
}
