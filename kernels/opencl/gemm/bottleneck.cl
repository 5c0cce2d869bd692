/* An inverted-residual block in one launch: a pointwise expansion, then projection.cl's two layers.
 *
 * A group expands the halo, the pixels under its rectangle's windows, into local memory and filters
 * them from there, as many channels at a time as fit. The wide tensors never reach global memory.
 *
 * EXPANSION_ACTIVATION  the first layer's ACTIVATION */

#include "gemm/projection.cl"

/* Pixels that a work-item expands with each load of weights. */
#define RUN 4

/* Some of the channels, on their way through local memory. */
typedef struct {
    Corner corner;          /* of the halo */
    uint width, count;      /* its pixels */
    uint first, quads;      /* the vectors of channels */
    __local float4 *values; /* [pixel][channel] */
} Halo;

INLINE void expand_run(FusedLayer expansion, Tensor input, Halo halo, uint first_pixel, uint quad,
                       Geometry filter) {
    int channel = (halo.first + quad) * 4, columns = expansion.geometry.columns;
    int rows[RUN];
    float4 sums[RUN];
    UNROLL for (int p = 0; p < RUN; p++) {
        int down = (first_pixel + p) / halo.width, right = first_pixel + p - down * halo.width;
        int row = halo.corner.row + down * filter.in_width + right;
        rows[p] = is_inside(halo.corner, right, down, filter) ? row * input.pitch : -1;
        sums[p] = 0;
    }
#pragma unroll STEPS_AT_ONCE
    for (int c = 0; c < input.channels; c += 4) {
        float x[RUN][4];
        UNROLL for (int p = 0; p < RUN; p++) unpack(load4(input, max(rows[p], 0) + c), x[p]);
        UNROLL for (int d = 0; d < 4; d++) {
            float4 w = load4(expansion.weights, (c + d) * columns + channel);
            UNROLL for (int p = 0; p < RUN; p++) sums[p] += w * x[p][d];
        }
    }
    UNROLL for (int p = 0; p < RUN; p++) {
        float4 x = apply_bias(expansion, sums[p], channel);
        x = EXPANSION_ACTIVATION(x, expansion.constants.z, expansion.constants.w);
        if (first_pixel + p < halo.count)
            halo.values[(first_pixel + p) * halo.quads + quad] = rows[p] < 0 ? (float4)0 : x;
    }
}

INLINE float4 filter_quad(FusedLayer filter, Halo halo, uint pixel, uint quad) {
    int channel = (halo.first + quad) * 4;
    uint corner = pixel / TILE_WIDTH * filter.geometry.stride_y * halo.width +
                  pixel % TILE_WIDTH * filter.geometry.stride_x;
    float4 sum = 0;
    UNROLL for (int j = 0; j < SIZE_Y; j++) {
        UNROLL for (int i = 0; i < SIZE_X; i++) {
            sum += halo.values[(corner + j * halo.width + i) * halo.quads + quad] *
                   filter_tap(filter, j, i, channel);
        }
    }
    return finish_filter(filter, sum, channel);
}

KERNEL bottleneck(PROJECTION_ARGUMENTS, FUSED_LAYER(expansion), uint quads_at_once) {
    LOCAL_ARRAY(float4, filtered, CAPACITY);
    FusedLayer filter = OPEN_FUSED_LAYER(filter, 4), expansion = OPEN_FUSED_LAYER(expansion, 5);
    Geometry f = filter.geometry;
    uint quads = g.group_inputs / 4;
    Halo halo;
    find_corner(&halo.corner, pixel_in_tile(get_group_id(0), TILE_M / TILE_WIDTH, TILE_WIDTH, 0, f),
                f);
    halo.width = (TILE_WIDTH - 1) * f.stride_x + SIZE_X;
    halo.count = ((TILE_M / TILE_WIDTH - 1) * f.stride_y + SIZE_Y) * halo.width;
    halo.values = filtered + TILE_M * quads;
#pragma unroll 1
    for (halo.first = 0; halo.first < quads; halo.first += quads_at_once) {
        halo.quads = min(quads_at_once, quads - halo.first);
#pragma unroll 1
        for (uint i = get_local_id(0); i < (halo.count + RUN - 1) / RUN * halo.quads; i += GROUP)
            expand_run(expansion, OPEN(input, 2), halo, i / halo.quads * RUN, i % halo.quads, f);
        barrier(CLK_LOCAL_MEM_FENCE);
#pragma unroll 1
        for (uint i = get_local_id(0); i < TILE_M * halo.quads; i += GROUP) {
            uint pixel = i / halo.quads, quad = i % halo.quads;
            filtered[pixel * quads + halo.first + quad] = filter_quad(filter, halo, pixel, quad);
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    Epilogue epilogue = OPEN_EPILOGUE;
    project(epilogue, filtered, OPEN(weights, 3), THIS_TILE, g);
}
