/* Appends the steps of the operators that rank values, or read where indices and points lead. */
#pragma once

#include "src/backend/opencl/ops/operands.h"

void dnn_cl_add_grid_sample(const DnnClOperands *o);
void dnn_cl_add_roi_align(const DnnClOperands *o);
void dnn_cl_add_cumsum(const DnnClOperands *o);
void dnn_cl_add_top_k(const DnnClOperands *o);
void dnn_cl_add_nms(const DnnClOperands *o);
void dnn_cl_add_gather(const DnnClOperands *o);
void dnn_cl_add_scatter(const DnnClOperands *o);
