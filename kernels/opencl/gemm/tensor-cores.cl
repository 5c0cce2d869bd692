/* The GEMM of implicit-gemm.cl on NVIDIA's tensor cores. Input and weights are fp16; sums are
 * floats.
 *
 * A group is ITEMS_M by ITEMS_N warps, each of which sums PIXELS pixels by QUADS times four
 * channels, in fragments of 16 by 16. Tiles are copied to local memory up to STAGES steps ahead of
 * their use, and fragments from there to registers one slice of 16 terms ahead.
 *
 * Weights are [column tile][step][column][term in the step], with zeros up to whole steps. An mma
 * leaves a work-item two columns of every 8, so the host shuffles the columns such that those are
 * STORE_RUN neighbouring channels.
 *
 * EARLY_WEIGHTS  the weights are constant, and are fetched before the wait for the input
 * NORMALIZES     see row-moments.cl */

#define CHUNK 8
#define TILE_M (ITEMS_M * PIXELS)
#define TILE_N (ITEMS_N * QUADS * 4)
#define FRAGMENTS_M (PIXELS / 16)
#define FRAGMENTS_N (QUADS / 4)
#define BLOCK (FRAGMENTS_M * FRAGMENTS_N * 2)
#include "gemm/implicit-gemm.cl"
#include "gemm/row-moments.cl"

#define SLICES (TILE_K / 16)
/* A stage is the input's rows and then the weights' columns, each TILE_K values long. */
#define ROW_BYTES (TILE_K * 2)
#define STAGE_BYTES ((TILE_M + TILE_N) * ROW_BYTES)

/* A chunk's place in a stage. The XOR swizzle avoids bank conflicts among eight rows. */
INLINE uint swizzled_offset(uint row, uint chunk) {
    return row * ROW_BYTES + (chunk ^ (row / (8 / CHUNKS) % CHUNKS)) * 16;
}

/* Where this work-item's first chunk goes. */
INLINE LocalAddress own_chunk(LocalAddress stage) {
    return stage + swizzled_offset(get_local_id(0) / CHUNKS, get_local_id(0) % CHUNKS);
}

INLINE void fetch_input(LocalAddress stage, Im2col *im2col, Tensor input, bool is_wanted,
                        Geometry g) {
    UNROLL for (int f = 0; f < FETCHES; f++) {
        LocalAddress to = own_chunk(stage) + f * ROWS_APART * ROW_BYTES;
        __global const char *from = input.data + (long)chunk_at(im2col, f, input.pitch) * 2;
        bool exists = is_wanted & chunk_exists(im2col, f, g);
        /* A window's next taps read most of these pixels again. */
        if (POINTWISE)
            copy_or_clear_chunk(to, from, exists);
        else
            copy_or_clear_cached_chunk(to, from, exists);
    }
    advance_im2col(im2col, input.pitch, g);
}

/* `weights` points at this work-item's first chunk of the first step. */
INLINE void fetch_weights(LocalAddress stage, __global const char *weights, int step, Geometry g) {
    UNROLL for (int f = 0; f < TILE_N / ROWS_APART; f++) {
        copy_chunk(own_chunk(stage) + (TILE_M + f * ROWS_APART) * ROW_BYTES,
                   weights + (size_t)step * TILE_N * ROW_BYTES + f * GROUP * 16,
                   step < g.steps_per_split);
    }
}

/* The first row and column of this warp, within the tile. */
INLINE uint2 warp_corner(void) {
    uint warp = get_local_id(0) / 32;
    return (uint2)(warp / ITEMS_N * PIXELS, warp % ITEMS_N * QUADS * 4);
}

typedef struct {
    uint4 input[FRAGMENTS_M], weights[FRAGMENTS_N];
} Slice;

INLINE void load_slice(Slice *slice, LocalAddress stage, uint index) {
    uint lane = get_local_id(0) % 32;
    LocalAddress rows = stage + swizzled_offset(warp_corner().x + lane % 16, index * 2 + lane / 16);
    LocalAddress columns =
        stage + swizzled_offset(TILE_M + warp_corner().y + lane % 8 + lane / 16 * 8,
                                index * 2 + lane / 8 % 2);
    UNROLL for (int m = 0; m < FRAGMENTS_M; m++) {
        slice->input[m] = load_fragment(rows + m * 16 * ROW_BYTES);
    }
    UNROLL for (int n = 0; n < FRAGMENTS_N; n++) {
        slice->weights[n] = load_fragment(columns + n * 16 * ROW_BYTES);
    }
}

typedef struct {
    float products[FRAGMENTS_M][FRAGMENTS_N][2][4];
    Moments moments[FRAGMENTS_M];
} Sums;

INLINE void multiply(Sums *sums, const Slice *slice) {
    UNROLL for (int m = 0; m < FRAGMENTS_M; m++) {
        UNROLL for (int n = 0; n < FRAGMENTS_N; n++) {
            multiply_add(sums->products[m][n][0], slice->input[m], slice->weights[n].xy);
            multiply_add(sums->products[m][n][1], slice->input[m], slice->weights[n].zw);
        }
        if (NORMALIZES)
            add_moments(&sums->moments[m], slice->input[m]);
    }
}

/* Value c of quad i. The quads are counted along the columns first, and then by 8 rows. */
#define PRODUCT(sums, i, c)                                                                        \
    (sums)->products[(i) / FRAGMENTS_N / 2][(i) % FRAGMENTS_N][(c) / 2]                            \
                    [(i) / FRAGMENTS_N % 2 * 2 + (c) % 2]

INLINE void to_quads(Quad quads[BLOCK], const Sums *sums, Tile tile) {
    uint lane = get_local_id(0) % 32, run = STORE_RUN / 4;
    UNROLL for (int i = 0; i < BLOCK; i++) {
        uint n = i % FRAGMENTS_N;
        set_quad(&quads[i],
                 (float4)(PRODUCT(sums, i, 0), PRODUCT(sums, i, 1), PRODUCT(sums, i, 2),
                          PRODUCT(sums, i, 3)),
                 tile.pixel + warp_corner().x + i / FRAGMENTS_N * 8 + lane / 4,
                 tile.column + warp_corner().y + n / run * run * 16 + lane % 4 * STORE_RUN +
                     n % run * 4);
    }
}

INLINE void add_offsets(Epilogue e, Quad quads[BLOCK], Geometry g) {
    add_biases(e, quads, 0, g);
    add_early_residual(e, quads, 0, g);
}

/* The biases and the residual are loaded while the first tiles are on their way. */
INLINE void start_with_offsets(Sums *sums, Epilogue e, Tile tile, Geometry g) {
    Quad quads[BLOCK];
    to_quads(quads, sums, tile);
    add_offsets(e, quads, g);
    UNROLL for (int i = 0; i < BLOCK; i++) {
        PRODUCT(sums, i, 0) = quads[i].sum.x, PRODUCT(sums, i, 1) = quads[i].sum.y;
        PRODUCT(sums, i, 2) = quads[i].sum.z, PRODUCT(sums, i, 3) = quads[i].sum.w;
    }
}

/* The first STAGES steps have been fetched. A stage is free once its last slice is in registers. */
INLINE void add_steps(Sums *sums, LocalAddress stages, Im2col *im2col, Tensor input,
                      __global const char *weights, Geometry g) {
    Slice slices[2];
    uint current = 0;
    wait_for_copies(STAGES - 1);
    barrier(CLK_LOCAL_MEM_FENCE);
    load_slice(&slices[0], stages, 0);
#pragma unroll 1
    for (int step = 0; step < g.steps_per_split; step++) {
        UNROLL for (int s = 0; s < SLICES - 1; s++) {
            load_slice(&slices[(s + 1) % 2], stages + current, s + 1);
            multiply(sums, &slices[s % 2]);
        }
        LocalAddress freed = stages + current;
        current = current == (STAGES - 1) * STAGE_BYTES ? 0 : current + STAGE_BYTES;
        wait_for_copies(STAGES - 2);
        barrier(CLK_LOCAL_MEM_FENCE);
        load_slice(&slices[0], stages + current, 0);
        fetch_input(freed, im2col, input, step + STAGES < g.steps_per_split, g);
        fetch_weights(freed, weights, step + STAGES, g);
        commit_copies();
        multiply(sums, &slices[1]);
    }
    /* Zeros for steps past the last are on their way, to memory that another kernel may get. */
    wait_for_copies(0);
}

INLINE void normalize_quads(Quad quads[BLOCK], const Sums *sums, Epilogue e, float2 norm,
                            Geometry g) {
    UNROLL for (int row = 0; row < FRAGMENTS_M * 2; row++) {
        float2 statistics = row_statistics(&sums->moments[row / 2], row % 2, norm, g.group_inputs);
        UNROLL for (int i = row * FRAGMENTS_N; i < (row + 1) * FRAGMENTS_N; i++) {
            quads[i].sum =
                (quads[i].sum - statistics.x * bias_of(e, quads[i], 0, g)[1]) * statistics.y;
        }
    }
}

KERNEL tensor_cores(GEMM_ARGUMENTS, float2 norm) {
    LOCAL_ARRAY(uint4, memory, STAGES * STAGE_BYTES / 16);
    LocalAddress stages = local_address(memory);
    Epilogue epilogue = OPEN_EPILOGUE;
    Tensor input = OPEN(input, 2), packed = OPEN(weights, 3);
    Geometry g = through_slots(of_slot, slots);
    Tile tile = find_tile(get_group_id(0), get_group_id(1), &g, &packed);
    uint first_step = (tile.column / TILE_N * g.splits + tile.split) * g.steps_per_split;
    __global const char *weights =
        packed.data + (size_t)first_step * TILE_N * ROW_BYTES + get_local_id(0) * 16;
    UNROLL for (int step = 0; step < (EARLY_WEIGHTS ? STAGES : 0); step++) {
        fetch_weights(stages + step * STAGE_BYTES, weights, step, g);
    }
    Im2col im2col;
    start_im2col(&im2col, tile, input.pitch, g);
    WAIT_FOR_INPUTS();
    UNROLL for (int step = 0; step < STAGES; step++) {
        fetch_input(stages + step * STAGE_BYTES, &im2col, input, step < g.steps_per_split, g);
        if (!EARLY_WEIGHTS)
            fetch_weights(stages + step * STAGE_BYTES, weights, step, g);
        commit_copies();
    }

    Sums sums = {0};
    if (!NORMALIZES && g.splits == 1)
        start_with_offsets(&sums, epilogue, tile, g);
    add_steps(&sums, stages, &im2col, input, weights, g);
    Quad quads[BLOCK];
    to_quads(quads, &sums, tile);
    if (NORMALIZES) {
        normalize_quads(quads, &sums, epilogue, norm, g);
        add_offsets(epilogue, quads, g);
    }
    if (NORMALIZES || g.splits == 1)
        activate_and_store(epilogue, quads, 0, g);
    else
        store_partials(OPEN(partials, 4), quads, tile, g);
}
