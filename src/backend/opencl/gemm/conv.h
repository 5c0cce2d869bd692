/* Turns a convolution into the steps of its chosen variant. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

/* `last` is the convolution, or the end of a DnnClByteChain that starts with one. */
gboolean dnn_cl_add_conv(DnnClNetwork *network, const DnnNode *last, GError **error);
