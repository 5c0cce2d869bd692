/* A squeeze-and-excite block as the two steps of squeeze-excite.cl, in place of four. */
#pragma once

#include "src/backend/opencl/gemm/squeeze-block.h"

gboolean dnn_cl_add_squeeze_excite(DnnClNetwork *network, const DnnClSqueezeBlock *block,
                                   GError **error);
