/* Attention as a step: on tensor cores where its operands allow, and else portable. */
#pragma once

#include "src/backend/opencl/ops/operands.h"

void dnn_cl_add_attention(const DnnClOperands *o);
