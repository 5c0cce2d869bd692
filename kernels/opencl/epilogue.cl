/* The end of every convolution: bias, residual, activation and store.
 *
 * Clamps and the leaky ReLUs are one function of run-time values, and so is the residual, which
 * spares a network most of its programs.
 *
 * ACTIVATION  a further function from activation.cl
 * LANES       4 if output and residual take aligned vectors
 * BLOCK       vectors of four channels that a work-item finishes at once */

#include "activation.cl"
#include "tensor.cl"

/* The sizes of a convolution; DnnClGeometry on the host. */
typedef struct {
    int pixels; /* of the output, over all images */
    int in_height, in_width, out_height, out_width;
    int size_y, size_x, stride_y, stride_x, dilation_y, dilation_x, pad_y, pad_x;
    int group_inputs, group_outputs; /* channels */
    int columns;                     /* group_outputs, padded to whole tiles */
    int slices, slice_steps;         /* see product.cl */
} Geometry;

enum { RESIDUAL_NONE, RESIDUAL_FIRST, RESIDUAL_LAST };

/* `terms` holds four biases, then four slopes, for every four columns of the packed weights.
 * `constants` are the clamp's bounds, then ACTIVATION's a and b. */
#define EPILOGUE_ARGUMENTS                                                                         \
    TENSOR(output), TENSOR(residual), __global const float4 *restrict terms, float4 constants,     \
        int residual_mode, Geometry g
#define OPEN_EPILOGUE                                                                              \
    { OPEN(output, 0), OPEN(residual, 1), terms, constants, residual_mode }

typedef struct {
    Tensor output, residual;
    __global const float4 *terms;
    float4 constants;
    int residual_mode;
} Epilogue;

/* The sums for four columns of a pixel. Pixels and columns past the output's are dropped. */
typedef struct {
    float4 sum;
    int pixel, column;
} Quad;

/* Four neighbouring elements, of which only the first `count` exist. The aligned form does not
 * branch, so that several such loads can be in flight. */
INLINE float4 load_some(Tensor t, int at, int count) {
#if LANES == 4
    float4 value = load4(t, count > 0 ? at : 0);
    return count > 0 ? value : (float4)0;
#else
    return (float4)(count > 0 ? load1(t, at) : 0, count > 1 ? load1(t, at + 1) : 0,
                    count > 2 ? load1(t, at + 2) : 0, count > 3 ? load1(t, at + 3) : 0);
#endif
}

INLINE void store_some(Tensor t, int at, int count, float4 value) {
#if LANES == 4
    if (count > 0)
        store4(t, at, value);
#else
    float values[4] = {value.x, value.y, value.z, value.w};
    UNROLL for (int i = 0; i < 4; i++) {
        if (i < count)
            store1(t, at + i, values[i]);
    }
#endif
}

INLINE int channels_left(Quad quad, Geometry g) {
    return quad.pixel < g.pixels ? g.group_outputs - quad.column : 0;
}

INLINE void add_residual(Tensor residual, Quad quads[BLOCK], int group, Geometry g) {
    UNROLL for (int i = 0; i < BLOCK; i++) {
        int channel = group * g.group_outputs + quads[i].column;
        quads[i].sum += load_some(residual, quads[i].pixel * residual.pitch + channel,
                                  min(channels_left(quads[i], g), residual.channels - channel));
    }
}

/* `terms` points at the column's. */
INLINE float4 apply_terms(float4 sum, __global const float4 *terms, float4 constants) {
    float4 x = sum + terms[0];
    x = x < 0.0f ? x * terms[1] : x;
    return ACT_CLAMP(x, constants.x, constants.y);
}

/* Every load comes before the first store: the compiler cannot know that they do not overlap, and
 * would wait for each load in turn. */
INLINE void finish(Epilogue e, Quad quads[BLOCK], int group, Geometry g) {
    if (e.residual_mode == RESIDUAL_FIRST)
        add_residual(e.residual, quads, group, g);
    UNROLL for (int i = 0; i < BLOCK; i++) {
        float4 x = apply_terms(
            quads[i].sum, e.terms + (uint)(group * g.columns + quads[i].column) / 2, e.constants);
        quads[i].sum = ACTIVATION(x, e.constants.z, e.constants.w);
    }
    if (e.residual_mode == RESIDUAL_LAST)
        add_residual(e.residual, quads, group, g);
    UNROLL for (int i = 0; i < BLOCK; i++) {
        int at = quads[i].pixel * e.output.pitch + group * g.group_outputs + quads[i].column;
        store_some(e.output, at, channels_left(quads[i], g), quads[i].sum);
    }
}

/* The input pixel under the top left tap of an output pixel's window. */
typedef struct {
    int x, y;
    int row; /* in the input tensor, were the pixel inside it */
} Corner;

INLINE Corner corner_of(int pixel, Geometry g) {
    uint valid = min(pixel, g.pixels - 1);
    uint line = valid / g.out_width;
    uint image = line / g.out_height;
    int x = (valid - line * g.out_width) * g.stride_x - g.pad_x;
    int y = (line - image * g.out_height) * g.stride_y - g.pad_y;
    Corner corner = {x, y, ((int)image * g.in_height + y) * g.in_width + x};
    return corner;
}

INLINE bool is_inside(Corner corner, int right, int down, Geometry g) {
    return (uint)(corner.x + right) < (uint)g.in_width &&
           (uint)(corner.y + down) < (uint)g.in_height;
}
