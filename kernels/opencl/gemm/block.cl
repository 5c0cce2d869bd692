/* A convolution blocked in registers: what direct.cl and projection.cl have in common.
 *
 * A work-item sums PIXELS pixels by QUADS times four output channels. A group is ACROSS items over
 * the channels, by DOWN over the pixels, by SPLIT over the input channels. Neighbours along ACROSS
 * read neighbouring weights and the same input. SPLIT keeps a large device busy on a small, deep
 * layer; its partial sums meet in local memory, in a fixed order.
 *
 * DEPTH          input channels per step
 * STEPS_AT_ONCE  how far the loop over them is unrolled
 * TILE_WIDTH     if defined, a group's pixels are a rectangle this wide, and not a run
 *
 * Weights are [group][tap][input channel][column]. */

#define BLOCK ((PIXELS * QUADS + SPLIT - 1) / SPLIT)
#define SAMPLES 1
#include "gemm/epilogue.cl"

#define TILE_ROWS (DOWN * PIXELS)
#define TILE_COLUMNS (ACROSS * QUADS * 4)
/* Vectors of local memory in which the parts meet. */
#define MEETING_SIZE (SPLIT > 1 ? GROUP * PIXELS * QUADS : 1)

typedef struct {
    uint item, part;   /* its place among ACROSS * DOWN, and along SPLIT */
    int group;         /* of the convolution's channels */
    int pixel, column; /* the first; the others follow DOWN and ACROSS * 4 apart */
    float4 sums[PIXELS][QUADS];
} Block;

INLINE void start_block(Block *b, Geometry g) {
    uint tiles = g.columns / TILE_COLUMNS;
    b->item = get_local_id(0) % (ACROSS * DOWN);
    b->part = SPLIT > 1 ? get_local_id(0) / (ACROSS * DOWN) : 0;
    b->group = (uint)get_group_id(1) / tiles;
    b->column = (uint)get_group_id(1) % tiles * TILE_COLUMNS + b->item % ACROSS * 4;
    b->pixel = get_group_id(0) * TILE_ROWS + b->item / ACROSS;
    UNROLL for (int i = 0; i < PIXELS * QUADS; i++) b->sums[i / QUADS][i % QUADS] = 0;
}

/* `at` is the weight of the first of these input channels and of the block's first column. */
INLINE void add_step(Block *b, float x[PIXELS][DEPTH], Tensor weights, int at, Geometry g) {
    UNROLL for (int d = 0; d < DEPTH; d++) {
        UNROLL for (int q = 0; q < QUADS; q++) {
            float4 w = load4(weights, at + d * g.columns + q * ACROSS * 4);
            UNROLL for (int p = 0; p < PIXELS; p++) b->sums[p][q] += w * x[p][d];
        }
    }
}

INLINE void unpack(float4 vector, float *values) {
    values[0] = vector.x, values[1] = vector.y, values[2] = vector.z, values[3] = vector.w;
}

INLINE void finish_block(Epilogue e, Block *b, __local float4 *meeting, Geometry g) {
#if SPLIT > 1
    UNROLL for (int i = 0; i < PIXELS * QUADS; i++) {
        meeting[i * GROUP + get_local_id(0)] = b->sums[i / QUADS][i % QUADS];
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (b->part >= PIXELS * QUADS)
        return;
#endif
    Quad quads[BLOCK];
    UNROLL for (int n = 0; n < BLOCK; n++) {
#if SPLIT > 1
        uint i = n * SPLIT + b->part;
        quads[n].sum = 0;
        UNROLL for (int s = 0; s < SPLIT; s++) {
            quads[n].sum += meeting[i * GROUP + s * ACROSS * DOWN + b->item];
        }
#else
        uint i = n;
        quads[n].sum = b->sums[i / QUADS][i % QUADS];
#endif
#ifdef TILE_WIDTH
        quads[n].pixel = pixel_in_tile(get_group_id(0), TILE_ROWS / TILE_WIDTH, TILE_WIDTH,
                                       b->item / ACROSS + i / QUADS * DOWN, g);
#else
        quads[n].pixel = b->pixel + i / QUADS * DOWN;
#endif
        quads[n].column = b->column + i % QUADS * ACROSS * 4;
    }
    finish(e, quads, b->group, g);
}
