/* Implicit GEMM: a convolution as a matrix product whose im2col matrix is never stored. M counts
 * output pixels, N output channels, and K the taps times the input channels. What tiled.cl and
 * tensor-cores.cl have in common.
 *
 * A work-group multiplies TILE_M pixels by TILE_N channels, TILE_K terms a step. A small layer uses
 * split-K: its steps are divided among `splits` groups, `steps_per_split` each, and split-k.cl then
 * adds up their partial sums, which are [split][pixel][column].
 *
 * CHUNK      neighbouring input channels in one load; the layer has a whole number of chunks
 * POINTWISE  the window is one pixel, with no stride and no padding */

#include "gemm/epilogue.cl"

#define GEMM_ARGUMENTS EPILOGUE_ARGUMENTS, TENSOR(input), TENSOR(weights), TENSOR(partials)

/* In every step a work-item loads one chunk of each of FETCHES rows, ROWS_APART apart. */
#define CHUNKS (TILE_K / CHUNK)
#define ROWS_APART (GROUP / CHUNKS)
#define FETCHES (TILE_M / ROWS_APART)

typedef struct {
    int pixel, column; /* the first ones */
    int split;
} Tile;

INLINE Tile this_tile(Geometry *g, Tensor *weights) {
    uint across = g->columns / TILE_N;
    uint split = (uint)get_group_id(1) / across;
    Tile tile = {enter_tile(TILE_M, g, weights, g->steps_per_split * TILE_K),
                 ((uint)get_group_id(1) - split * across) * TILE_N, split};
    return tile;
}

/* Where a work-item's chunks are, as it moves along the rows. */
typedef struct {
    Corner corners[FETCHES];
    int channel, tap_x, tap_y;
} Im2col;

INLINE void start_im2col(Im2col *w, Tile tile, Geometry g) {
    uint item = get_local_id(0);
    uint term = tile.split * g.steps_per_split * TILE_K + item % CHUNKS * CHUNK;
    uint tap = POINTWISE ? 0 : term / g.group_inputs;
    w->channel = term - tap * g.group_inputs;
    w->tap_y = tap / g.size_x;
    w->tap_x = tap - w->tap_y * g.size_x;
    UNROLL for (int f = 0; f < FETCHES; f++) {
        int pixel = tile.pixel + item / CHUNKS + f * ROWS_APART;
#if POINTWISE
        w->corners[f].x = w->corners[f].y = 0;
        w->corners[f].row = min(pixel, g.pixels - 1);
#else
        find_corner(&w->corners[f], pixel, g);
#endif
    }
}

/* The element at which a chunk starts; negative in the padding and past the window's end. */
INLINE int chunk_at(const Im2col *w, int fetch, int pitch, Geometry g) {
    int right = w->tap_x * g.dilation_x, down = w->tap_y * g.dilation_y;
    int at = w->corners[fetch].row * pitch + ((down * g.in_width + right) * pitch + w->channel);
    bool exists = POINTWISE ? w->channel < g.group_inputs
                            : w->tap_y < g.size_y && is_inside(w->corners[fetch], right, down, g);
    return exists ? at : -1;
}

INLINE void advance_im2col(Im2col *w, Geometry g) {
    w->channel += TILE_K;
#if !POINTWISE
#pragma unroll 1
    while (w->channel >= g.group_inputs) {
        w->channel -= g.group_inputs;
        bool wraps = ++w->tap_x == g.size_x;
        w->tap_x = wraps ? 0 : w->tap_x;
        w->tap_y += wraps;
    }
#endif
}

INLINE void finish_split(Epilogue e, Tensor partials, Quad quads[BLOCK], Tile tile, Geometry g) {
    if (g.splits == 1) {
        finish(e, quads, 0, g);
        return;
    }
    UNROLL for (int i = 0; i < BLOCK; i++) {
        if (quads[i].pixel < g.pixels)
            store4(partials, (tile.split * g.pixels + quads[i].pixel) * g.columns + quads[i].column,
                   quads[i].sum);
    }
}
