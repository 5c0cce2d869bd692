/* How a convolution is divided among work-items, from the device's properties alone. */
#pragma once

#include "src/backend/opencl/objects.h"

/* The sizes of a convolution; `Geometry` in epilogue.cl. */
typedef struct {
    cl_int pixels;
    cl_int in_height, in_width, out_height, out_width;
    cl_int size[2], stride[2], dilation[2], pad[2];
    cl_int group_inputs, group_outputs;
    cl_int columns;
} DnnClGeometry;

/* The macros of conv.cl. */
typedef struct {
    int pixels, quads;
    int across, down, split;
} DnnClTile;

/* `depth` is the input channels per step. */
DnnClTile dnn_cl_choose_tile(const DnnClNetwork *network, const DnnClGeometry *geometry, int groups,
                             int depth);

/* Pixels per work-item of depthwise.cl. */
int dnn_cl_choose_depthwise_run(const DnnClNetwork *network, const DnnClGeometry *geometry);
