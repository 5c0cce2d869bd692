/* A pointwise convolution whose input a group has first filtered into local memory, with the
 * depthwise layer before it: what separable.cl and bottleneck.cl have in common. See block.cl.
 *
 * Groups that share pixels each filter them again, so this pays only where launches or memory cost
 * more than arithmetic.
 *
 * SIZE_Y, SIZE_X     the depthwise window
 * FILTER_ACTIVATION  the depthwise layer's ACTIVATION
 * CAPACITY           vectors of local memory: enough for the pixels, and then for the reduction */

#include "gemm/block.cl"

/* An earlier layer that the kernel runs too. Its weights are [term][column]. */
typedef struct {
    Tensor weights;
    __global const float4 *bias;
    float4 constants;
    Geometry geometry;
} FusedLayer;

#define FUSED_LAYER(name)                                                                          \
    TENSOR(name), __global const float4 *restrict name##_bias, float4 name##_constants,            \
        Geometry name##_geometry
#define OPEN_FUSED_LAYER(name, position)                                                           \
    { OPEN(name, position), name##_bias, name##_constants, name##_geometry }

#define PROJECTION_ARGUMENTS EPILOGUE_ARGUMENTS, TENSOR(input), TENSOR(weights), FUSED_LAYER(filter)

/* The bias and the piecewise function of epilogue.cl, which changes nothing where there is another.
 */
INLINE float4 apply_bias(FusedLayer layer, float4 sum, int channel) {
    __global const float4 *bias = layer.bias + channel / 2;
    return ACT_CLAMP(apply_slopes(sum + bias[0], bias[1]), layer.constants.x, layer.constants.y);
}

INLINE float4 filter_tap(FusedLayer filter, int j, int i, int channel) {
    return load4(filter.weights, (j * SIZE_X + i) * filter.geometry.columns + channel);
}

INLINE float4 finish_filter(FusedLayer filter, float4 sum, int channel) {
    sum = apply_bias(filter, sum, channel);
    return FILTER_ACTIVATION(sum, filter.constants.z, filter.constants.w);
}

/* `filtered` is [pixel][channel], and a barrier must have followed the writes to it. */
INLINE void project(Epilogue epilogue, __local float4 *filtered, Tensor weights, uint2 tile,
                    Geometry g) {
    uint quads = g.group_inputs / 4;
    Block block;
    start_block(&block, tile, tile.x * TILE_M, g);
#pragma unroll STEPS_AT_ONCE
    for (uint q = block.part; q < quads; q += ITEMS_K) {
        float x[PIXELS][4];
        UNROLL for (int p = 0; p < PIXELS; p++) {
            unpack(filtered[(block.item / ITEMS_N + p * ITEMS_M) * quads + q], x[p]);
        }
        add_step(&block, x, weights, q * 4 * g.columns + block.column, g);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    finish_block(epilogue, &block, filtered, g);
}
