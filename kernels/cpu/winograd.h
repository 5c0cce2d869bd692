/* The scratch space of Winograd's convolution on the CPU. */
#pragma once

#include "kernels/cpu/level.h"
#include "kernels/winograd.h"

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
