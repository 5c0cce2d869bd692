/* Winograd's convolution, for square windows with stride and dilation 1.
 *
 * A tile of n x n inputs yields m x m outputs, m = n - size + 1, with n * n multiplications for
 * each pair of channels. Inputs and weights are transformed to n points along each axis: 0, then
 * +q and -q for each of the n / 2 - 1 roots below, then infinity. Tiles are counted row by row. */
#pragma once

#include <stdbool.h>

#define DNN_WINOGRAD_MAX_POINTS 10

/* These roots magnify rounding errors least: 5 times with 6 points, 20 with 8 and 100 with 10. All
 * are exact in binary. */
static inline float dnn_winograd_root(int points, int index) {
    static const float roots[][DNN_WINOGRAD_MAX_POINTS / 2 - 1] = {
        {1}, {0.625F, 1.5F}, {0.5F, 1, 2}, {0.4375F, 0.8125F, 1.25F, 2.25F}};
    return roots[points / 2 - 2][index];
}

/* The outputs along a tile's side, or 0 if there is no kernel for the pair. Only a window of 7
 * gains enough from 10 points to be worth their errors, and only one of 3 gains from two outputs.
 */
static inline int dnn_winograd_outputs(int points, int size) {
    bool exists = size == 3 ? points <= 8 : (size == 5 || size == 7) && points == size + 3;
    return exists ? points - size + 1 : 0;
}
