/* How long a convolution takes with a variant: enough to rank the variants without running them.
 *
 * A launch is bound either by the work that a compute unit gets or by one work-item's chain of
 * waits. The costs are fits to times on an NVIDIA H200: to chains of random layers for merged
 * launches and for the depthwise and tensor-core kernels, to two such chains and two networks for
 * `wgmma`, and to seven networks for the rest. tests/bench/fit_costs.py makes such a fit. Other
 * devices are scaled from that by their lanes and clock. */
#pragma once

#include "src/backend/opencl/gemm/layer.h"

/* Microseconds, roughly, from the device's properties alone, less what the layers that it runs too
 * would have taken. */
double dnn_cl_layer_estimate(const DnnClLayer *layer, const DnnClNetwork *network);

/* Likewise for a node that has a step of its own, and only moves its values. */
double dnn_cl_copy_estimate(const DnnNode *node, const DnnClNetwork *network);

/* Logs a measured time with what the estimate is made of, for that script. */
void dnn_cl_layer_log_time(const DnnClLayer *layer, const DnnClNetwork *network,
                           double microseconds);
