/* A squeeze-and-excite block as the two steps of squeeze-excite.cl, in place of four. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

/* If `node` is the product that ends such a block, hands the block's other nodes to it. */
void dnn_cl_fuse_squeeze_excite(const DnnClNetwork *network, const DnnNode *node,
                                DnnNodeNeeds *needs);
bool dnn_cl_ends_squeeze_excite(const DnnClNetwork *network, const DnnNode *node);
gboolean dnn_cl_add_squeeze_excite(DnnClNetwork *network, const DnnNode *node, GError **error);
