/* Direct convolution, with no im2col and no tile in local memory: see block.cl.
 *
 * TILE_K        4 for aligned vectors, all of a stem's 1 to 3 channels, or else 1
 * POINTWISE     the window is one pixel, with no stride and no padding
 * STEM_WIDTH    for a stem, whose taps are one step each, the window's width; else 0
 * SHARES_LOADS  sub-groups share their loads; needs TILE_K 4, and ITEMS_M and ITEMS_K 1 */

#include "gemm/block.cl"

/* `row` is where a pixel's input channels start, or negative in the padding. */
INLINE void load_step(Tensor input, int row, int channel, Value padding, Value x[TILE_K]) {
    bool inside = POINTWISE || row >= 0;
    int at = inside ? row + channel : 0;
#if TILE_K == 4
    unpack(as_vector(load4(input, at)), x);
#else
    UNROLL for (int d = 0; d < TILE_K; d++) x[d] = as_value(load1(input, at + d));
#endif
    UNROLL for (int d = 0; d < TILE_K; d++) x[d] = inside ? x[d] : padding;
}

#if SHARES_LOADS
#include "driver/sub-groups.cl"

/* The whole group works on the same pixels, so a sub-group of any size can have each of its items
 * load a different step's input and then pass it round. */
INLINE void add_tap(Block *b, Tensor input, const int *rows, Tensor weights, int tap_start,
                    Geometry g) {
    int size = get_sub_group_size();
    for (int first = 0; first < g.group_inputs; first += size * TILE_K) {
        int own = min(first + (int)get_sub_group_local_id() * TILE_K, g.group_inputs - TILE_K);
        float held[PIXELS][TILE_K], x[PIXELS][TILE_K];
        UNROLL for (int p = 0; p < PIXELS; p++) load_step(input, rows[p], own, b->padding, held[p]);
        for (int lane = 0; lane < min(size, (g.group_inputs - first) / TILE_K); lane++) {
            UNROLL for (int i = 0; i < PIXELS * TILE_K; i++) {
                x[i / TILE_K][i % TILE_K] = sub_group_broadcast(held[i / TILE_K][i % TILE_K], lane);
            }
            add_step(b, x, weights, tap_start + (first + lane * TILE_K) * g.columns, g);
        }
    }
}
#else
INLINE void add_tap(Block *b, Tensor input, const int *rows, Tensor weights, int tap_start,
                    Geometry g) {
    int channels = STEM_WIDTH ? TILE_K : g.group_inputs;
#pragma unroll STEPS_AT_ONCE
    for (int c = b->part * TILE_K; c < channels; c += ITEMS_K * TILE_K) {
        Value x[PIXELS][TILE_K];
        UNROLL for (int p = 0; p < PIXELS; p++) load_step(input, rows[p], c, b->padding, x[p]);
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
        rows[p] = min(b->pixel + p * ITEMS_M, g.pixels - 1) * input.pitch + first_channel;
    }
    add_tap(b, input, rows, weights, tap_start, g);
#else
    Corner corners[PIXELS];
    UNROLL for (int p = 0; p < PIXELS; p++) find_corner(&corners[p], b->pixel + p * ITEMS_M, g);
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
    LOCAL_ARRAY(float4, partial_sums, REDUCTION_SIZE);
    Epilogue epilogue = OPEN_EPILOGUE;
    Block block;
    Tensor weights = OPEN(weights, 3);
    int first_pixel = enter_tile(get_group_id(0), TILE_M, &g, &weights, g.group_inputs);
    start_block(&block, THIS_TILE, first_pixel, g);
    block.padding = PADDING;
    WAIT_FOR_INPUTS();
    add_window(&block, OPEN(input, 2), weights, g);
    finish_block(epilogue, &block, partial_sums, g);
}
