/* The GEMM of implicit-gemm.cl on NVIDIA's tensor cores, from Ampere on, through inline PTX.
 * Input and weights are fp16; sums are floats.
 *
 * A group is ITEMS_M by ITEMS_N warps, each of which sums PIXELS pixels by QUADS times four
 * channels, in MMA fragments of 16 by 16. Tiles are copied to local memory STAGES - 1 steps ahead
 * of their use.
 *
 * Weights are [column tile][step][column][term in the step], with zeros up to whole steps. An mma
 * leaves a work-item columns 2t and 2t + 1 of every 8, so the host shuffles each 16 columns such
 * that those are its channels 4t to 4t + 3. */

#define CHUNK 8
#define TILE_M (ITEMS_M * PIXELS)
#define TILE_N (ITEMS_N * QUADS * 4)
#define FRAGMENTS_M (PIXELS / 16)
#define FRAGMENTS_N (QUADS / 4)
#define BLOCK (FRAGMENTS_M * FRAGMENTS_N * 2)
#include "gemm/implicit-gemm.cl"

/* A stage is the input's rows and then the weights' columns, each TILE_K values long. */
#define ROW_BYTES (TILE_K * 2)
#define STAGE_BYTES ((TILE_M + TILE_N) * ROW_BYTES)

/* A chunk's place in a stage. The XOR swizzle avoids bank conflicts among eight rows. */
INLINE uint swizzled_offset(uint row, uint chunk) {
    return row * ROW_BYTES + (chunk ^ (row / (8 / CHUNKS) % CHUNKS)) * 16;
}

/* Starts to copy a chunk. With a `size` of 0 it writes zeros and reads nothing. */
INLINE void copy_chunk(uint to, __global const char *from, uint size) {
    __asm__ volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from), "r"(size)
                     : "memory");
}

INLINE uint4 load_fragment(uint from) {
    uint a, b, c, d;
    __asm__ volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                     : "=r"(a), "=r"(b), "=r"(c), "=r"(d)
                     : "r"(from)
                     : "memory");
    return (uint4)(a, b, c, d);
}

/* 16 pixels by 8 columns, over 16 terms. */
INLINE void multiply_add(float sums[4], uint4 x, uint2 w) {
    __asm__("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(x.x), "r"(x.y), "r"(x.z), "r"(x.w), "r"(w.x), "r"(w.y));
}

/* `weights` points at this work-item's first chunk of the step. */
INLINE void fetch(uint stage, Im2col *im2col, Tensor input, __global const char *weights,
                  Geometry g) {
    uint to = stage + swizzled_offset(get_local_id(0) / CHUNKS, get_local_id(0) % CHUNKS);
    UNROLL for (int f = 0; f < FETCHES; f++) {
        int at = chunk_at(im2col, f, input.pitch, g);
        copy_chunk(to + f * ROWS_APART * ROW_BYTES, input.data + (uint)max(at, 0) * 2,
                   at < 0 ? 0 : 16);
    }
    UNROLL for (int f = 0; f < TILE_N / ROWS_APART; f++) {
        copy_chunk(to + (TILE_M + f * ROWS_APART) * ROW_BYTES, weights + f * GROUP * 16, 16);
    }
    advance_im2col(im2col, g);
}

INLINE void multiply(float sums[FRAGMENTS_M][FRAGMENTS_N][2][4], uint stage, uint first_row,
                     uint first_column) {
    uint lane = get_local_id(0) % 32;
    UNROLL for (int chunk = 0; chunk < CHUNKS; chunk += 2) {
        uint rows = stage + swizzled_offset(first_row + lane % 16, chunk + lane / 16);
        uint columns = stage + swizzled_offset(TILE_M + first_column + lane % 8 + lane / 16 * 8,
                                               chunk + lane / 8 % 2);
        uint4 x[FRAGMENTS_M], w[FRAGMENTS_N];
        UNROLL for (int m = 0; m < FRAGMENTS_M; m++) x[m] =
            load_fragment(rows + m * 16 * ROW_BYTES);
        UNROLL for (int n = 0; n < FRAGMENTS_N; n++) w[n] =
            load_fragment(columns + n * 16 * ROW_BYTES);
        UNROLL for (int m = 0; m < FRAGMENTS_M; m++) {
            UNROLL for (int n = 0; n < FRAGMENTS_N; n++) {
                multiply_add(sums[m][n][0], x[m], w[n].xy);
                multiply_add(sums[m][n][1], x[m], w[n].zw);
            }
        }
    }
}

KERNEL tensor_cores(GEMM_ARGUMENTS) {
    __local uint4 memory[STAGES * STAGE_BYTES / 16] __attribute__((aligned(128)));
    uint stages = (uint)(size_t)memory;
    Tensor input = OPEN(input, 2), packed = OPEN(weights, 3);
    Tile tile = this_tile(&g, &packed);
    uint lane = get_local_id(0) % 32, warp = get_local_id(0) / 32;
    uint first_row = warp / ITEMS_N * PIXELS, first_column = warp % ITEMS_N * QUADS * 4;
    float sums[FRAGMENTS_M][FRAGMENTS_N][2][4] = {0};

    Im2col im2col;
    start_im2col(&im2col, tile, g);
    uint first_step = (tile.column / TILE_N * g.splits + tile.split) * g.steps_per_split;
    __global const char *weights =
        packed.data + (size_t)first_step * TILE_N * ROW_BYTES + get_local_id(0) * 16;
    UNROLL for (int step = 0; step < STAGES - 1; step++) {
        if (step < g.steps_per_split)
            fetch(stages + step * STAGE_BYTES, &im2col, input, weights, g);
        __asm__ volatile("cp.async.commit_group;" ::: "memory");
        weights += TILE_N * ROW_BYTES;
    }
    uint current = 0, freed = (STAGES - 1) * STAGE_BYTES;
#pragma unroll 1
    for (int step = 0; step < g.steps_per_split; step++) {
        __asm__ volatile("cp.async.wait_group %0;" ::"n"(STAGES - 2) : "memory");
        barrier(CLK_LOCAL_MEM_FENCE);
        if (step + STAGES - 1 < g.steps_per_split)
            fetch(stages + freed, &im2col, input, weights, g);
        __asm__ volatile("cp.async.commit_group;" ::: "memory");
        multiply(sums, stages + current, first_row, first_column);
        weights += TILE_N * ROW_BYTES;
        freed = current;
        current = current == (STAGES - 1) * STAGE_BYTES ? 0 : current + STAGE_BYTES;
    }

    Quad quads[BLOCK];
    UNROLL for (int i = 0; i < BLOCK; i++) {
        int m = i / 2 / FRAGMENTS_N, n = i / 2 % FRAGMENTS_N, lower = i % 2;
        quads[i].sum = (float4)(sums[m][n][0][2 * lower], sums[m][n][0][2 * lower + 1],
                                sums[m][n][1][2 * lower], sums[m][n][1][2 * lower + 1]);
        quads[i].pixel = tile.pixel + first_row + m * 16 + lower * 8 + lane / 4;
        quads[i].column = tile.column + first_column + n * 16 + lane % 4 * 4;
    }
    Epilogue epilogue = OPEN_EPILOGUE;
    finish_split(epilogue, OPEN(partials, 4), quads, tile, g);
}
