/* Appends the steps of normalisation and recurrent layers. */
#pragma once

#include "src/backend/opencl/ops/operands.h"

void dnn_cl_add_norm(const DnnClOperands *o);
void dnn_cl_add_recurrent(const DnnClOperands *o);
