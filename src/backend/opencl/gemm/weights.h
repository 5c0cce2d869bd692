/* Packs a convolution's weights in the order that its kernel reads them. */
#pragma once

#include "src/backend/opencl/gemm/layer.h"

/* The weights as the variant's kernel reads them, to be freed; NULL if there is no memory. If
 * the layer multiplies bytes, each float holds four of those. */
float *dnn_cl_layer_pack(const DnnClLayer *layer, size_t *count);
/* The `bias` of epilogue.cl, to be freed. */
float *dnn_cl_layer_pack_bias(const struct DnnClLayer *layer, size_t *count);
