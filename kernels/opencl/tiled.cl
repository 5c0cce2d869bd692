/* The product of product.cl, through local memory, on any device.
 *
 * A group is DOWN by ACROSS work-items, each of which sums PIXELS pixels by QUADS times four
 * channels. While one step's tiles are multiplied, the next step's are on their way to registers.
 *
 * Weights are [term][column], with zeros up to whole steps. */

#define CHUNK 4
#define TILE_ROWS (DOWN * PIXELS)
#define TILE_COLUMNS (ACROSS * QUADS * 4)
#define BLOCK (PIXELS * QUADS)
#include "product.cl"

#define TILE_QUADS (TILE_COLUMNS / 4)
#define WEIGHT_FETCHES (DEPTH * TILE_QUADS / GROUP)

/* The input is turned so that a vector holds four pixels. Its vectors trade places within a row, so
 * that the rows that are written together fall into different banks. */
#define PLACE(term, vector) ((vector) ^ (term) / CHUNK * 2)

typedef struct {
    float4 input[DEPTH][TILE_ROWS / 4];
    float4 weights[DEPTH][TILE_QUADS];
} Stage;

typedef struct {
    float4 input[FETCHES], weights[WEIGHT_FETCHES];
} Fetched;

INLINE void fetch(Fetched *to, Walker *walker, Tensor input, Tensor weights, int first_weight,
                  Geometry g) {
    UNROLL for (int f = 0; f < FETCHES; f++) {
        int at = chunk_at(walker, f, input.pitch, g);
        to->input[f] = 0;
        if (at >= 0)
            to->input[f] = load4(input, at);
    }
    UNROLL for (int f = 0; f < WEIGHT_FETCHES; f++) {
        to->weights[f] = load4(weights, first_weight + f * (GROUP / TILE_QUADS) * g.columns);
    }
    step_walk(walker, g);
}

INLINE void stage(__local Stage *to, const Fetched *from) {
    uint item = get_local_id(0);
    UNROLL for (int f = 0; f < FETCHES; f++) {
        uint row = item / CHUNKS + f * ROWS_APART, term = item % CHUNKS * CHUNK;
        __local float *column = (__local float *)&to->input[term][PLACE(term, row / 4)] + row % 4;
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
    UNROLL for (int term = 0; term < DEPTH; term++) {
        float4 w[QUADS];
        UNROLL for (int q = 0; q < QUADS; q++) w[q] = from->weights[term][across + q * ACROSS];
        UNROLL for (int p = 0; p < PIXELS; p += 4) {
            float4 x = from->input[term][PLACE(term, down) + p / 4 * DOWN];
            UNROLL for (int q = 0; q < QUADS; q++) {
                quads[p * QUADS + q].sum += w[q] * x.x;
                quads[(p + 1) * QUADS + q].sum += w[q] * x.y;
                quads[(p + 2) * QUADS + q].sum += w[q] * x.z;
                quads[(p + 3) * QUADS + q].sum += w[q] * x.w;
            }
        }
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
    }
    Epilogue epilogue = OPEN_EPILOGUE;
    finish_slice(epilogue, OPEN(partials, 4), quads, tile, g);
}
