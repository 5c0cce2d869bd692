/* Direct convolution, blocked in registers, with no im2col and no tile in local memory.
 *
 * A work-item sums PIXELS pixels by QUADS times four output channels. A group is ACROSS items over
 * the channels, by DOWN over the pixels, by SPLIT over the input channels. Neighbours along ACROSS
 * read neighbouring weights and the same input. SPLIT keeps a large device busy on a small, deep
 * layer; its partial sums meet in local memory, in a fixed order.
 *
 * DEPTH      input channels per step: 4 as an aligned vector, all of a stem's 1 to 3, or else 1
 * POINTWISE  the window is one pixel, with no stride and no padding
 *
 * Weights are [group][tap][input channel][column]. */

#define BLOCK ((PIXELS * QUADS + SPLIT - 1) / SPLIT)
#include "epilogue.cl"

#define DOWN (GROUP / (ACROSS * SPLIT))
#define TILE_COLUMNS (ACROSS * QUADS * 4)

INLINE void load_depth(Tensor input, int at, float *values) {
#if DEPTH == 4
    float4 v = load4(input, at);
    values[0] = v.x, values[1] = v.y, values[2] = v.z, values[3] = v.w;
#else
    UNROLL for (int d = 0; d < DEPTH; d++) values[d] = load1(input, at + d);
#endif
}

/* Adds one tap. `rows` are where each pixel's input channels start, or negative in the padding. */
INLINE void add_tap(float4 sums[PIXELS][QUADS], Tensor input, const int *rows, Tensor weights,
                    int tap_start, int part, Geometry g) {
#pragma unroll STEPS_AT_ONCE
    for (int c = part * DEPTH; c < g.group_inputs; c += SPLIT * DEPTH) {
        float x[PIXELS][DEPTH];
        UNROLL for (int p = 0; p < PIXELS; p++) {
            UNROLL for (int d = 0; d < DEPTH; d++) x[p][d] = 0;
            if (POINTWISE || rows[p] >= 0)
                load_depth(input, rows[p] + c, x[p]);
        }
        UNROLL for (int d = 0; d < DEPTH; d++) {
            UNROLL for (int q = 0; q < QUADS; q++) {
                float4 w = load4(weights, tap_start + (c + d) * g.columns + q * ACROSS * 4);
                UNROLL for (int p = 0; p < PIXELS; p++) sums[p][q] += w * x[p][d];
            }
        }
    }
}

INLINE void add_window(float4 sums[PIXELS][QUADS], Tensor input, int first_pixel, int first_channel,
                       Tensor weights, int tap_start, int part, Geometry g) {
    int rows[PIXELS];
#if POINTWISE
    UNROLL for (int p = 0; p < PIXELS; p++) {
        rows[p] = min(first_pixel + p * DOWN, g.pixels - 1) * input.pitch + first_channel;
    }
    add_tap(sums, input, rows, weights, tap_start, part, g);
#else
    Corner corners[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; p++) corners[p] = corner_of(first_pixel + p * DOWN, g);
    for (int j = 0; j < g.size_y; j++) {
        for (int i = 0; i < g.size_x; i++) {
            int right = i * g.dilation_x, down = j * g.dilation_y;
            UNROLL for (int p = 0; p < PIXELS; p++) {
                int row =
                    (corners[p].row + down * g.in_width + right) * input.pitch + first_channel;
                rows[p] = is_inside(corners[p], right, down, g) ? row : -1;
            }
            add_tap(sums, input, rows, weights, tap_start, part, g);
            tap_start += g.group_inputs * g.columns;
        }
    }
#endif
}

KERNEL direct(EPILOGUE_ARGUMENTS, TENSOR(input), TENSOR(weights)) {
    Epilogue epilogue = OPEN_EPILOGUE;
    uint item = get_local_id(0) % (ACROSS * DOWN);
    uint part = get_local_id(0) / (ACROSS * DOWN);
    uint tiles = g.columns / TILE_COLUMNS;
    int group = (uint)get_group_id(1) / tiles;
    int column = (uint)get_group_id(1) % tiles * TILE_COLUMNS + item % ACROSS * 4;
    int pixel = get_group_id(0) * DOWN * PIXELS + item / ACROSS;

    float4 sums[PIXELS][QUADS];
    UNROLL for (int i = 0; i < PIXELS * QUADS; i++) sums[i / QUADS][i % QUADS] = 0;
    add_window(sums, OPEN(input, 2), pixel, group * g.group_inputs, OPEN(weights, 3),
               group * g.size_y * g.size_x * g.group_inputs * g.columns + column, part, g);

#if SPLIT > 1
    __local float4 parts[SPLIT][PIXELS * QUADS][ACROSS * DOWN];
    UNROLL for (int i = 0; i < PIXELS * QUADS; i++) {
        parts[part][i][item] = sums[i / QUADS][i % QUADS];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (part >= PIXELS * QUADS)
        return;
#endif
    Quad quads[BLOCK];
    UNROLL for (int b = 0; b < BLOCK; b++) {
#if SPLIT > 1
        uint i = b * SPLIT + part;
        quads[b].sum = 0;
        UNROLL for (int s = 0; s < SPLIT; s++) quads[b].sum += parts[s][i][item];
#else
        uint i = b;
        quads[b].sum = sums[i / QUADS][i % QUADS];
#endif
        quads[b].pixel = pixel + i / QUADS * DOWN;
        quads[b].column = column + i % QUADS * ACROSS * 4;
    }
    finish(epilogue, quads, group, g);
}
