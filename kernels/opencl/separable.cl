/* A depthwise convolution and the pointwise one after it, in one launch: see block.cl.
 *
 * A group first filters every channel of its pixels into local memory. Groups that share pixels
 * each do so again, so this pays only where launches cost more than arithmetic.
 *
 * SIZE_Y, SIZE_X     the depthwise window
 * FILTER_ACTIVATION  the depthwise layer's ACTIVATION
 * CAPACITY           vectors of local memory: enough for the pixels, and then for the meeting */

#include "block.cl"

typedef struct {
    Tensor input, weights; /* [tap][channel] */
    __global const float4 *terms;
    float4 constants;
    Geometry geometry;
} Filter;

INLINE float4 filter_quad(Filter f, int pixel, int channel) {
    Geometry g = f.geometry;
    Corner corner = corner_of(pixel, g);
    int start = corner.row * f.input.pitch + channel;
    float4 sum = 0;
    UNROLL for (int j = 0; j < SIZE_Y; j++) {
        UNROLL for (int i = 0; i < SIZE_X; i++) {
            int right = i * g.dilation_x, down = j * g.dilation_y;
            bool inside = is_inside(corner, right, down, g);
            float4 x =
                load4(f.input, inside ? start + (down * g.in_width + right) * f.input.pitch : 0);
            sum +=
                (inside ? x : (float4)0) * load4(f.weights, (j * SIZE_X + i) * g.columns + channel);
        }
    }
    sum = apply_terms(sum, f.terms + channel / 2, f.constants);
    return FILTER_ACTIVATION(sum, f.constants.z, f.constants.w);
}

KERNEL separable(EPILOGUE_ARGUMENTS, TENSOR(input), TENSOR(weights), TENSOR(filter_weights),
                 __global const float4 *restrict filter_terms, float4 filter_constants,
                 Geometry filter_geometry) {
    __local float4 filtered[CAPACITY];
    Filter filter = {OPEN(input, 2), OPEN(filter_weights, 4), filter_terms, filter_constants,
                     filter_geometry};
    uint quads = g.group_inputs / 4;
#pragma unroll 1
    for (uint i = get_local_id(0); i < TILE_ROWS * quads; i += GROUP)
        filtered[i] = filter_quad(filter, get_group_id(0) * TILE_ROWS + i / quads, i % quads * 4);
    barrier(CLK_LOCAL_MEM_FENCE);

    Block block;
    start_block(&block, g);
#pragma unroll STEPS_AT_ONCE
    for (uint q = block.part; q < quads; q += SPLIT) {
        float x[PIXELS][4];
        UNROLL for (int p = 0; p < PIXELS; p++) {
            unpack(filtered[(block.item / ACROSS + p * DOWN) * quads + q], x[p]);
        }
        add_step(&block, x, OPEN(weights, 3), q * 4 * g.columns + block.column, g);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    Epilogue epilogue = OPEN_EPILOGUE;
    finish_block(epilogue, &block, filtered, g);
}
