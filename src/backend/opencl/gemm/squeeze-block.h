/* Finds the squeeze-and-excite blocks that squeeze-excite.cl can run, and lays out their tiles. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

#define DNN_CL_SQUEEZE_GROUP 128
#define DNN_CL_SQUEEZE_CHANNELS 32 /* of a tile */

typedef struct {
    const DnnNode *mean, *hidden, *gates, *product;
    const DnnTensor *input;
    int images, pixels, channels;
    int n_hidden, padded_hidden;
    int run; /* pixels of a tile in the first step */
} DnnClSqueezeBlock;

/* Whether `node` is the product that ends such a block. */
bool dnn_cl_find_squeeze_block(const DnnClNetwork *network, const DnnNode *node,
                               DnnClSqueezeBlock *block);

/* Those of one image, if each has `run` pixels. */
int dnn_cl_squeeze_tiles(const DnnClSqueezeBlock *block, int run);
