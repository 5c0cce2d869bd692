/* The product of implicit-gemm.cl, through local memory, on any device.
 *
 * A group is DOWN by ACROSS work-items, each of which sums PIXELS pixels by QUADS times four
 * channels. While one step's tiles are multiplied, the next step's are on their way to registers.
 *
 * HALF_MATH  each step is summed in halves, which many GPUs multiply twice as fast, and only then
 *            added to the floats. The host scales the weights so that a step cannot overflow.
 *
 * Weights are [term][column], with zeros up to whole steps; with HALF_MATH, one more row holds the
 * factors that undo the scaling. */

#define CHUNK 4
#define TILE_ROWS (DOWN * PIXELS)
#define TILE_COLUMNS (ACROSS * QUADS * 4)
#define BLOCK (PIXELS * QUADS)
#include "gemm/implicit-gemm.cl"

#if HALF_MATH
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
typedef half Value;
typedef half4 Vector;
#define load_vector(tensor, at) *(__global half4 *)((__global half *)tensor.data + (at))
#else
typedef float Value;
typedef float4 Vector;
#define load_vector load4
#endif

#define TILE_QUADS (TILE_COLUMNS / 4)
#define WEIGHT_FETCHES (DEPTH * TILE_QUADS / GROUP)

/* The input is turned so that a vector holds four pixels. Its vectors trade places within a row, so
 * that the rows that are written together fall into different banks. */
#define PLACE(term, vector) ((vector) ^ (term) / CHUNK * 2)

typedef struct {
    Vector input[DEPTH][TILE_ROWS / 4];
    Vector weights[DEPTH][TILE_QUADS];
} Stage;

typedef struct {
    Vector input[FETCHES], weights[WEIGHT_FETCHES];
} Fetched;

INLINE void fetch(Fetched *to, Walker *walker, Tensor input, Tensor weights, int first_weight,
                  Geometry g) {
    UNROLL for (int f = 0; f < FETCHES; f++) {
        int at = chunk_at(walker, f, input.pitch, g);
        to->input[f] = 0;
        if (at >= 0)
            to->input[f] = load_vector(input, at);
    }
    UNROLL for (int f = 0; f < WEIGHT_FETCHES; f++) {
        to->weights[f] = load_vector(weights, first_weight + f * (GROUP / TILE_QUADS) * g.columns);
    }
    step_walk(walker, g);
}

INLINE void stage(__local Stage *to, const Fetched *from) {
    uint item = get_local_id(0);
    UNROLL for (int f = 0; f < FETCHES; f++) {
        uint row = item / CHUNKS + f * ROWS_APART, term = item % CHUNKS * CHUNK;
        __local Value *column = (__local Value *)&to->input[term][PLACE(term, row / 4)] + row % 4;
        column[0] = from->input[f].x;
        column[TILE_ROWS] = from->input[f].y;
        column[2 * TILE_ROWS] = from->input[f].z;
        column[3 * TILE_ROWS] = from->input[f].w;
    }
    UNROLL for (int f = 0; f < WEIGHT_FETCHES; f++) {
        to->weights[item / TILE_QUADS + f * (GROUP / TILE_QUADS)][item % TILE_QUADS] =
            from->weights[f];
    }
}

INLINE void multiply(Quad quads[BLOCK], __local const Stage *from, int down, int across) {
    Vector sums[BLOCK];
#if HALF_MATH
    UNROLL for (int i = 0; i < BLOCK; i++) sums[i] = 0;
#else
    UNROLL for (int i = 0; i < BLOCK; i++) sums[i] = quads[i].sum;
#endif
    UNROLL for (int term = 0; term < DEPTH; term++) {
        Vector w[QUADS];
        UNROLL for (int q = 0; q < QUADS; q++) w[q] = from->weights[term][across + q * ACROSS];
        UNROLL for (int p = 0; p < PIXELS; p += 4) {
            Vector x = from->input[term][PLACE(term, down) + p / 4 * DOWN];
            UNROLL for (int q = 0; q < QUADS; q++) {
                sums[p * QUADS + q] += w[q] * x.xxxx;
                sums[(p + 1) * QUADS + q] += w[q] * x.yyyy;
                sums[(p + 2) * QUADS + q] += w[q] * x.zzzz;
                sums[(p + 3) * QUADS + q] += w[q] * x.wwww;
            }
        }
    }
    UNROLL for (int i = 0; i < BLOCK; i++) {
#if HALF_MATH
        quads[i].sum += vload_half4(0, (half *)&sums[i]);
#else
        quads[i].sum = sums[i];
#endif
    }
}

KERNEL tiled(PRODUCT_ARGUMENTS) {
    __local Stage stages[2];
    Tensor input = OPEN(input, 2), weights = OPEN(weights, 3);
    Tile tile = this_tile(g);
    /* Neighbouring items form a patch eight across, which reads less than a whole row would. */
    uint item = get_local_id(0);
    int down = item / 8 % DOWN, across = item / (8 * DOWN) * 8 + item % 8;
    Quad quads[BLOCK];
    UNROLL for (int i = 0; i < BLOCK; i++) quads[i].sum = 0;

    Walker walker;
    Fetched fetched;
    start_walk(&walker, tile, g);
    int weight = (tile.slice * g.slice_steps * DEPTH + item / TILE_QUADS) * g.columns +
                 tile.column + item % TILE_QUADS * 4;
    fetch(&fetched, &walker, input, weights, weight, g);
#pragma unroll 1
    for (int step = 0; step < g.slice_steps; step++) {
        stage(&stages[step & 1], &fetched);
        barrier(CLK_LOCAL_MEM_FENCE);
        weight += DEPTH * g.columns;
        if (step + 1 < g.slice_steps)
            fetch(&fetched, &walker, input, weights, weight, g);
        multiply(quads, &stages[step & 1], down, across);
    }

    UNROLL for (int i = 0; i < BLOCK; i++) {
        int p = i / QUADS;
        quads[i].pixel = tile.pixel + (down + p / 4 * DOWN) * 4 + p % 4;
        quads[i].column = tile.column + (across + i % QUADS * ACROSS) * 4;
        if (HALF_MATH)
            quads[i].sum *=
                load4(weights, g.slices * g.slice_steps * DEPTH * g.columns + quads[i].column);
    }
    Epilogue epilogue = OPEN_EPILOGUE;
    finish_slice(epilogue, OPEN(partials, 4), quads, tile, g);
}
