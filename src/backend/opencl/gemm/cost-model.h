/* How long a convolution takes with a variant: enough to rank the variants without running them.
 *
 * A launch is bound either by the work that a compute unit gets or by one work-item's chain of
 * waits. The costs are a least-squares fit to the times that `dnntool tune` logs under
 * G_MESSAGES_DEBUG=all, for seven networks on an NVIDIA H200. Other devices are scaled from that by
 * their lanes and clock. */
#pragma once

#include "src/backend/opencl/gemm/layer.h"

/* Microseconds, roughly, from the device's properties alone, less what the layers that it runs too
 * would have taken. */
double dnn_cl_layer_estimate(const DnnClLayer *layer, const DnnClBackend *backend);
