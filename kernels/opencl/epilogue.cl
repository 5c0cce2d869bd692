/* The end of every convolution: bias, residual, activation and store.
 *
 * Clamps and the leaky ReLUs are one function of run-time values, and so is the residual, which
 * spares a network most of its programs.
 *
 * ACTIVATION  a further function from activation.cl
 * LANES       4 if output and residual take aligned vectors */

#include "activation.cl"
#include "tensor.cl"

enum { RESIDUAL_NONE, RESIDUAL_FIRST, RESIDUAL_LAST };

/* `terms` holds four biases, then four slopes, for every four columns of the packed weights.
 * `constants` are the clamp's bounds, then ACTIVATION's a and b. */
#define EPILOGUE_ARGUMENTS                                                                         \
    TENSOR(output), TENSOR(residual), __global const float4 *restrict terms, float4 constants,     \
        int residual_mode
#define OPEN_EPILOGUE                                                                              \
    { OPEN(output, 0), OPEN(residual, 1), terms, constants, residual_mode }

typedef struct {
    Tensor output, residual;
    __global const float4 *terms;
    float4 constants;
    int residual_mode;
} Epilogue;

/* Four neighbouring elements, of which only the first `count` exist. */
INLINE float4 load_some(Tensor t, int at, int count, bool aligned) {
    if (aligned)
        return count > 0 ? load4(t, at) : (float4)0;
    return (float4)(count > 0 ? load1(t, at) : 0, count > 1 ? load1(t, at + 1) : 0,
                    count > 2 ? load1(t, at + 2) : 0, count > 3 ? load1(t, at + 3) : 0);
}

INLINE void store_some(Tensor t, int at, int count, float4 value) {
    if (LANES == 4) {
        store4(t, at, value);
        return;
    }
    store1(t, at, value.x);
    if (count > 1)
        store1(t, at + 1, value.y);
    if (count > 2)
        store1(t, at + 2, value.z);
    if (count > 3)
        store1(t, at + 3, value.w);
}

/* Finishes up to four channels of a pixel, from `channel` on; `count` is at least 1. */
INLINE void finish(Epilogue e, float4 sum, int pixel, int channel, int count, int column) {
    float4 residual = 0;
    if (e.residual_mode != RESIDUAL_NONE)
        residual = load_some(e.residual, pixel * e.residual.pitch + channel,
                             min(count, e.residual.channels - channel), LANES == 4);
    float4 x = sum + e.terms[column / 2];
    if (e.residual_mode == RESIDUAL_FIRST)
        x += residual;
    x = x < 0.0f ? x * e.terms[column / 2 + 1] : x;
    x = ACT_CLAMP(x, e.constants.x, e.constants.y);
    x = ACTIVATION(x, e.constants.z, e.constants.w);
    if (e.residual_mode == RESIDUAL_LAST)
        x += residual;
    store_some(e.output, pixel * e.output.pitch + channel, count, x);
}

/* The sizes of a convolution; DnnClGeometry on the host. */
typedef struct {
    int pixels; /* of the output, over all images */
    int in_height, in_width, out_height, out_width;
    int size_y, size_x, stride_y, stride_x, dilation_y, dilation_x, pad_y, pad_x;
    int group_inputs, group_outputs; /* channels */
    int columns;                     /* group_outputs, padded to whole tiles */
} Geometry;
