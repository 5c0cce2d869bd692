/* A depthwise convolution and the pointwise one after it, in one launch: see projection.cl. */

#include "gemm/projection.cl"

INLINE float4 filter_quad(FusedLayer filter, Tensor input, int pixel, int channel) {
    Geometry g = filter.geometry;
    Corner corner;
    find_corner(&corner, pixel, g);
    int start = corner.row * input.pitch + channel;
    float4 sum = 0;
    UNROLL for (int j = 0; j < SIZE_Y; j++) {
        UNROLL for (int i = 0; i < SIZE_X; i++) {
            int right = i * g.dilation_x, down = j * g.dilation_y;
            bool inside = is_inside(corner, right, down, g);
            float4 x = load4(input, inside ? start + (down * g.in_width + right) * input.pitch : 0);
            sum += (inside ? x : (float4)0) * filter_tap(filter, j, i, channel);
        }
    }
    return finish_filter(filter, sum, channel);
}

KERNEL separable(PROJECTION_ARGUMENTS) {
    LOCAL_ARRAY(float4, filtered, CAPACITY);
    FusedLayer filter = OPEN_FUSED_LAYER(filter, 4);
    uint quads = g.group_inputs / 4;
#pragma unroll 1
    for (uint i = get_local_id(0); i < TILE_M * quads; i += GROUP)
        filtered[i] = filter_quad(filter, OPEN(input, 2), get_group_id(0) * TILE_M + i / quads,
                                  i % quads * 4);
    barrier(CLK_LOCAL_MEM_FENCE);
    Epilogue epilogue = OPEN_EPILOGUE;
    project(epilogue, filtered, OPEN(weights, 3), THIS_TILE, g);
}
