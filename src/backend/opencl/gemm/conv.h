/* Turns a convolution into the steps of its chosen variant. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

gboolean dnn_cl_add_conv(DnnClNetwork *network, const DnnNode *node, GError **error);
