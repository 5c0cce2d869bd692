/* A convolution blocked in registers: what direct.cl and projection.cl have in common.
 *
 * A work-item sums PIXELS pixels by QUADS times four output channels. A group is ITEMS_N items over
 * the channels, by ITEMS_M over the pixels, by ITEMS_K over the input channels. Neighbours along
 * ITEMS_N read neighbouring weights and the same input. ITEMS_K keeps a large device busy on a
 * small, deep layer; its partial sums are reduced in local memory, in a fixed order.
 *
 * TILE_K         input channels per step
 * STEPS_AT_ONCE  how far the loop over them is unrolled
 * DOT            if defined, a channel is four bytes in a word, and so is a weight
 * TILE_WIDTH     if defined, a group's pixels are a rectangle this wide, and not a run
 *
 * Weights are [group][tap][input channel][column]. */

#define BLOCK ((PIXELS * QUADS + ITEMS_K - 1) / ITEMS_K)
#define SAMPLES 1
#include "gemm/epilogue.cl"

#ifdef DOT
#include "driver/byte-dot.cl"
typedef uint Value;
typedef uint4 Vector;
typedef int4 Sums;
#define as_value as_uint
#define as_vector as_uint4
#define add_products add_dots
#else
typedef float Value;
typedef float4 Vector;
typedef float4 Sums;
#define as_value
#define as_vector
#define add_products(sums, x, w) ((sums) + (w) * (x))
#endif

#define TILE_M (ITEMS_M * PIXELS)
#define TILE_N (ITEMS_N * QUADS * 4)
/* Vectors of local memory for the reduction along K. */
#define REDUCTION_SIZE (ITEMS_K > 1 ? GROUP * PIXELS * QUADS : 1)

/* Along the pixels, and along the columns of all groups of channels. */
#define THIS_TILE ((uint2)((uint)get_group_id(0), (uint)get_group_id(1)))

typedef struct {
    uint tile;         /* along the pixels */
    uint item, part;   /* its place among ITEMS_N * ITEMS_M, and along ITEMS_K */
    int group;         /* of the convolution's channels */
    int pixel, column; /* the first; the others follow ITEMS_M and ITEMS_N * 4 apart */
    Value padding;
    Sums sums[PIXELS][QUADS];
} Block;

INLINE void start_block(Block *b, uint2 tile, int first_pixel, Geometry g) {
    uint tiles = g.columns / TILE_N;
    b->item = get_local_id(0) % (ITEMS_N * ITEMS_M);
    b->part = ITEMS_K > 1 ? get_local_id(0) / (ITEMS_N * ITEMS_M) : 0;
    b->tile = tile.x;
    b->group = tile.y / tiles;
    b->column = tile.y % tiles * TILE_N + b->item % ITEMS_N * 4;
    b->pixel = first_pixel + b->item / ITEMS_N;
    UNROLL for (int i = 0; i < PIXELS * QUADS; i++) b->sums[i / QUADS][i % QUADS] = 0;
}

/* `at` is the weight of the first of these input channels and of the block's first column. */
INLINE void add_step(Block *b, Value x[PIXELS][TILE_K], Tensor weights, int at, Geometry g) {
    UNROLL for (int d = 0; d < TILE_K; d++) {
        UNROLL for (int q = 0; q < QUADS; q++) {
            Vector w = as_vector(load4(weights, at + d * g.columns + q * ITEMS_N * 4));
            UNROLL for (int p = 0; p < PIXELS; p++) {
                b->sums[p][q] = add_products(b->sums[p][q], x[p][d], w);
            }
        }
    }
}

INLINE void unpack(Vector vector, Value *values) {
    values[0] = vector.x, values[1] = vector.y, values[2] = vector.z, values[3] = vector.w;
}

INLINE void finish_block(Epilogue e, Block *b, __local float4 *partial_sums, Geometry g) {
#if ITEMS_K > 1
    UNROLL for (int i = 0; i < PIXELS * QUADS; i++) {
        partial_sums[i * GROUP + get_local_id(0)] = convert_float4(b->sums[i / QUADS][i % QUADS]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    if (b->part >= PIXELS * QUADS)
        return;
#endif
    Quad quads[BLOCK];
    UNROLL for (int n = 0; n < BLOCK; n++) {
#if ITEMS_K > 1
        uint i = n * ITEMS_K + b->part;
        quads[n].sum = 0;
        UNROLL for (int s = 0; s < ITEMS_K; s++) {
            quads[n].sum += partial_sums[i * GROUP + s * ITEMS_N * ITEMS_M + b->item];
        }
#else
        uint i = n;
        quads[n].sum = convert_float4(b->sums[i / QUADS][i % QUADS]);
#endif
#ifdef TILE_WIDTH
        quads[n].pixel = pixel_in_tile(b->tile, TILE_M / TILE_WIDTH, TILE_WIDTH,
                                       b->item / ITEMS_N + i / QUADS * ITEMS_M, g);
#else
        quads[n].pixel = b->pixel + i / QUADS * ITEMS_M;
#endif
        quads[n].column = b->column + i % QUADS * ITEMS_N * 4;
    }
    finish(e, quads, b->group, g);
}
