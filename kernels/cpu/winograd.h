/* Winograd's convolution, for square windows with stride and dilation 1.
 *
 * A tile of n x n inputs yields m x m outputs, m = n - size + 1, with n * n multiplications for
 * each pair of channels. Inputs and weights are transformed to n points along each axis: 0, then
 * +q and -q for each of the n / 2 - 1 roots below, then infinity. Tiles are counted row by row. */
#pragma once

#include "kernels/cpu/level.h"

#define DNN_WINOGRAD_MAX_POINTS 8

/* Roots on both sides of 1 keep the rounding errors small. All are exact in binary. */
static inline float dnn_winograd_root(int points, int index) {
    if (points == 4)
        return 1;
    if (points == 6)
        return index ? 1.5F : 0.625F;
    return index == 0 ? 0.5F : index == 1 ? 1 : 2;
}

/* The outputs along a tile's side, or 0 if there is no kernel for the pair. Six outputs from a
 * window of 3 are left out for their rounding errors, and two from 5 since four are cheaper. */
static inline int dnn_winograd_outputs(int points, int size) {
    int outputs = points - size + 1;
    return size >= 3 && (outputs == 4 || (outputs == 2 && size != 5)) ? outputs : 0;
}

/* Floats from one point's matrix to the next in scratch. The extra cache line spreads a tile's
 * points over the sets of the cache. */
static inline size_t dnn_winograd_plane(int tiles, int channels) {
    return (size_t)tiles * (size_t)dnn_round_up(channels, 16) + 16;
}

/* Floats of scratch for that many tiles at once. */
static inline size_t dnn_winograd_scratch(int points, int tiles, int input_channels, int panel) {
    return (size_t)points * (size_t)points *
           (dnn_winograd_plane(tiles, input_channels) + dnn_winograd_plane(tiles, panel));
}
