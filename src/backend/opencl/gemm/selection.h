/* Chooses each layer's variant, and keeps the tuner's choices. */
#pragma once

#include "src/backend/opencl/gemm/layer.h"

/* Whether it may be chosen on that device without tuning. */
bool dnn_cl_variant_is_usual(const DnnClVariant *variant, const DnnClDevice *device);

/* Takes the backend's forced variant, else the tuned one, else the cheapest by estimate. */
DnnClLayer dnn_cl_layer_choose(const DnnClNetwork *network, const DnnNode *node);

/* Remembers on disk that this variant is the best for all layers like this one. */
void dnn_cl_layer_remember(const DnnClNetwork *network, const DnnNode *node,
                           const DnnClVariant *variant);

/* By the cost model alone. */
DnnClLayer dnn_cl_layer_choose_usual(const DnnClNetwork *network, const DnnNode *node);
