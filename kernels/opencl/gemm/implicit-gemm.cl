/* Implicit GEMM: a convolution as a matrix product whose im2col matrix is never stored. M counts
 * output pixels, N output channels, and K the taps times the input channels. What tiled.cl and
 * tensor-tiles.cl have in common.
 *
 * A work-group multiplies TILE_M pixels by TILE_N channels, TILE_K terms a step. A small layer uses
 * split-K: its steps are divided among `splits` groups, `steps_per_split` each, and split-k.cl then
 * adds up their partial sums, which are [split][pixel][column].
 *
 * Where the slots of a batch follow each other without gaps, the pixels run through `slots` of
 * them, so that small images still fill large tiles.
 *
 * CHUNK      neighbouring input channels in one load; the layer has a whole number of chunks
 * POINTWISE  the window is one pixel, with no stride and no padding */

#include "gemm/epilogue.cl"

#define GEMM_ARGUMENTS                                                                             \
    EPILOGUE_ARGUMENTS_WITH(of_slot), TENSOR(input), TENSOR(weights), TENSOR(partials), int slots

/* In every step a work-item loads one chunk of each of FETCHES rows, ROWS_APART apart. */
#define CHUNKS (TILE_K / CHUNK)
#define ROWS_APART (GROUP / CHUNKS)
#define FETCHES (TILE_M / ROWS_APART)

typedef struct {
    int pixel, column; /* the first ones */
    int split;
} Tile;

/* Neighbouring groups share their pixels, which are then read from memory once. */
INLINE Tile find_tile(uint index, uint split, Geometry *g, Tensor *weights) {
    uint across = g->columns / TILE_N, down = index / across;
    Tile tile = {enter_tile(down, TILE_M, g, weights, g->steps_per_split * TILE_K),
                 (index - down * across) * TILE_N, split};
    return tile;
}

/* Where a work-item's chunks are, as it moves along the rows. */
typedef struct {
    Corner corners[FETCHES];
    uint term;
    uint per_input, per_two_widths; /* reciprocals, in units of 2^-32; the host bounds the terms */
    int right, down, offset;        /* of the term, from a corner; the last in elements */
    bool has_term;                  /* the window has not ended */
} Im2col;

INLINE void find_term(Im2col *w, int pitch, Geometry g) {
    uint tap = POINTWISE ? 0 : mul_hi(w->term, w->per_input);
    uint line = mul_hi(2 * tap, w->per_two_widths);
    w->right = (tap - line * g.size_x) * g.dilation_x;
    w->down = line * g.dilation_y;
    w->offset = (w->down * g.in_width + w->right) * pitch + w->term - tap * g.group_inputs;
    w->has_term = POINTWISE ? w->term < (uint)g.group_inputs : line < (uint)g.size_y;
}

INLINE void start_im2col(Im2col *w, Tile tile, int pitch, Geometry g) {
    uint item = get_local_id(0);
    w->term = tile.split * g.steps_per_split * TILE_K + item % CHUNKS * CHUNK;
    w->per_input = POINTWISE ? 0 : UINT_MAX / g.group_inputs + 1;
    w->per_two_widths = POINTWISE ? 0 : UINT_MAX / (2 * g.size_x) + 1;
    find_term(w, pitch, g);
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

/* False in the padding and past the window's end. */
INLINE bool chunk_exists(const Im2col *w, int fetch, Geometry g) {
    return w->has_term & (POINTWISE || is_inside(w->corners[fetch], w->right, w->down, g));
}

/* The element at which a chunk starts. */
INLINE int chunk_at(const Im2col *w, int fetch, int pitch) {
    return w->corners[fetch].row * pitch + w->offset;
}

INLINE void advance_im2col(Im2col *w, int pitch, Geometry g) {
    w->term += TILE_K;
    find_term(w, pitch, g);
}

INLINE void store_partials(Tensor partials, Quad quads[BLOCK], Tile tile, Geometry g) {
    UNROLL for (int i = 0; i < BLOCK; i++) {
        if (quads[i].pixel < g.pixels)
            store4(partials, (tile.split * g.pixels + quads[i].pixel) * g.columns + quads[i].column,
                   quads[i].sum);
    }
}
