/* Direct convolution, with no im2col and no tile in local memory: see block.cl.
 *
 * DEPTH       4 for aligned vectors, all of a stem's 1 to 3 channels, or else 1
 * POINTWISE   the window is one pixel, with no stride and no padding
 * STEM_WIDTH  for a stem, whose taps are one step each, the window's width; else 0
 * EXCHANGES   sub-groups share their loads; needs DEPTH 4, and DOWN and SPLIT 1 */

#include "gemm/block.cl"

/* `row` is where a pixel's input channels start, or negative in the padding. */
INLINE void load_step(Tensor input, int row, int channel, float x[DEPTH]) {
    bool inside = POINTWISE || row >= 0;
    int at = inside ? row + channel : 0;
#if DEPTH == 4
    unpack(load4(input, at), x);
#else
    UNROLL for (int d = 0; d < DEPTH; d++) x[d] = load1(input, at + d);
#endif
    UNROLL for (int d = 0; d < DEPTH; d++) x[d] = inside ? x[d] : 0;
}

#if EXCHANGES
#include "driver/sub-groups.cl"

/* The whole group works on the same pixels, so a sub-group of any size can have each of its items
 * load a different step's input and then pass it round. */
INLINE void add_tap(Block *b, Tensor input, const int *rows, Tensor weights, int tap_start,
                    Geometry g) {
    int size = get_sub_group_size();
    for (int first = 0; first < g.group_inputs; first += size * DEPTH) {
        int own = min(first + (int)get_sub_group_local_id() * DEPTH, g.group_inputs - DEPTH);
        float held[PIXELS][DEPTH], x[PIXELS][DEPTH];
        UNROLL for (int p = 0; p < PIXELS; p++) load_step(input, rows[p], own, held[p]);
        for (int lane = 0; lane < min(size, (g.group_inputs - first) / DEPTH); lane++) {
            UNROLL for (int i = 0; i < PIXELS * DEPTH; i++) {
                x[i / DEPTH][i % DEPTH] = sub_group_broadcast(held[i / DEPTH][i % DEPTH], lane);
            }
            add_step(b, x, weights, tap_start + (first + lane * DEPTH) * g.columns, g);
        }
    }
}
#else
INLINE void add_tap(Block *b, Tensor input, const int *rows, Tensor weights, int tap_start,
                    Geometry g) {
    int channels = STEM_WIDTH ? DEPTH : g.group_inputs;
#pragma unroll STEPS_AT_ONCE
    for (int c = b->part * DEPTH; c < channels; c += SPLIT * DEPTH) {
        float x[PIXELS][DEPTH];
        UNROLL for (int p = 0; p < PIXELS; p++) load_step(input, rows[p], c, x[p]);
        add_step(b, x, weights, tap_start + c * g.columns, g);
    }
}
#endif

INLINE void add_window(Block *b, Tensor input, Tensor weights, Geometry g) {
    int first_channel = b->group * g.group_inputs;
    int tap_start = first_channel * g.size_y * g.size_x * g.columns + b->column;
    int rows[PIXELS];
#if POINTWISE
    UNROLL for (int p = 0; p < PIXELS; p++) {
        rows[p] = min(b->pixel + p * DOWN, g.pixels - 1) * input.pitch + first_channel;
    }
    add_tap(b, input, rows, weights, tap_start, g);
#else
    Corner corners[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; p++) find_corner(&corners[p], b->pixel + p * DOWN, g);
#pragma unroll 1
    for (int j = 0; j < g.size_y; j++) {
#if STEM_WIDTH
        UNROLL for (int i = 0; i < STEM_WIDTH; i++)
#else
        for (int i = 0; i < g.size_x; i++)
#endif
        {
            int right = i * g.dilation_x, down = j * g.dilation_y;
            UNROLL for (int p = 0; p < PIXELS; p++) {
                int row =
                    (corners[p].row + down * g.in_width + right) * input.pitch + first_channel;
                rows[p] = is_inside(corners[p], right, down, g) ? row : -1;
            }
            add_tap(b, input, rows, weights, tap_start, g);
            tap_start += g.group_inputs * g.columns;
        }
    }
#endif
}

KERNEL direct(EPILOGUE_ARGUMENTS, TENSOR(input), TENSOR(weights)) {
    __local float4 meeting[MEETING_SIZE];
    Epilogue epilogue = OPEN_EPILOGUE;
    Block block;
    start_block(&block, g);
    add_window(&block, OPEN(input, 2), OPEN(weights, 3), g);
    finish_block(epilogue, &block, meeting, g);
}
