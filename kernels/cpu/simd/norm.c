/* Normalisation. The variance is taken around the mean, so that a large mean costs no precision. */
#include <math.h>

#include "kernels/cpu/simd/activation.h"

/* Rows summed apart before they join the total, which bounds the rounding error. */
#define ROWS_PER_SUM 128
#define ROWS_AT_ONCE 4

/* The means of x - shift, or of its square, in several rows. Each is one long chain of sums. */
INLINE void row_moments(const float *const *rows, int n_rows, int count, const float *shifts,
                        bool squares, float *moments) {
    static const float ones[] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const int whole = count - count % LANES;
    const Vec present = vec_load_n(ones, count - whole);
    Vec sums[ROWS_AT_ONCE];
    UNROLL
    for (int r = 0; r < n_rows; r++) {
        const Vec x = vec_load_n(rows[r] + whole, count - whole) - present * vec_set(shifts[r]);
        sums[r] = squares ? x * x : x;
    }
    for (int i = 0; i < whole; i += LANES) {
        UNROLL
        for (int r = 0; r < n_rows; r++) {
            const Vec x = vec_load(rows[r] + i) - vec_set(shifts[r]);
            sums[r] = squares ? vec_fma(x, x, sums[r]) : sums[r] + x;
        }
    }
    UNROLL
    for (int r = 0; r < n_rows; r++)
        moments[r] = vec_sum(sums[r]) / (float)count;
}

INLINE void store_normalized(const DnnNorm *norm, const DnnNormBlock *block, ptrdiff_t row,
                             int column, Vec mean, Vec factor) {
    static const float no_slopes[LANES];
    const int lanes = lanes_at(column, block->output.columns);
    const Vec x = vec_load_n(block->input.data + row * block->input.pitch + column, lanes);
    Vec y = vec_fma((x - mean) * factor, vec_load_n(block->scale + column, lanes),
                    vec_load_n(block->offset + column, lanes));
    activate(&y, 1, 1, &norm->activation, no_slopes);
    vec_store_n(block->output.data + row * block->output.pitch + column, y, lanes);
}

static void store_row(const DnnNorm *norm, const DnnNormBlock *block, ptrdiff_t row, Vec mean,
                      Vec factor) {
    const float *from = block->input.data + row * block->input.pitch, *scale = block->scale,
                *offset = block->offset;
    float *to = block->output.data + row * block->output.pitch;
    const int plain =
        norm->activation.kind == DNN_UNARY_NONE ? block->width - block->width % LANES : 0;
    for (int i = 0; i < plain; i += LANES)
        vec_store(to + i, vec_fma((vec_load(from + i) - mean) * factor, vec_load(scale + i),
                                  vec_load(offset + i)));
    for (int column = plain; column < block->width; column += LANES)
        store_normalized(norm, block, row, column, mean, factor);
}

void LEVEL(normalize_rows)(const DnnNorm *norm, const DnnNormBlock *block) {
    static const float zeros[ROWS_AT_ONCE];
    for (int first = 0; first < block->output.rows; first += ROWS_AT_ONCE) {
        const int count = dnn_min(ROWS_AT_ONCE, block->output.rows - first);
        const float *rows[ROWS_AT_ONCE];
        float means[ROWS_AT_ONCE] = {0}, variances[ROWS_AT_ONCE];
        for (int r = 0; r < ROWS_AT_ONCE; r++)
            rows[r] =
                block->input.data + (ptrdiff_t)(first + dnn_min(r, count - 1)) * block->input.pitch;
        if (norm->centers)
            row_moments(rows, ROWS_AT_ONCE, block->width, zeros, false, means);
        row_moments(rows, ROWS_AT_ONCE, block->width, means, true, variances);
        for (int r = 0; r < count; r++)
            store_row(norm, block, first + r, vec_set(means[r]),
                      vec_set(1 / sqrtf(variances[r] + norm->epsilon)));
    }
}

/* Gives each channel its group's mean of x, or with `means`, of (x - mean)^2. */
static void group_moments(const DnnNormBlock *block, const float *means, float *moments) {
    const int rows = block->output.rows, columns = block->output.columns;
    for (int column = 0; column < columns; column++)
        moments[column] = 0;
    for (int first = 0; first < rows; first += ROWS_PER_SUM)
        for (int column = 0; column < columns; column += LANES) {
            const int lanes = lanes_at(column, columns);
            const Vec mean = means ? vec_load_n(means + column, lanes) : vec_zero();
            Vec sum = vec_zero();
            for (ptrdiff_t row = first; row < dnn_min(first + ROWS_PER_SUM, rows); row++) {
                const Vec x =
                    vec_load_n(block->input.data + row * block->input.pitch + column, lanes) - mean;
                sum = means ? vec_fma(x, x, sum) : sum + x;
            }
            vec_store_n(moments + column, vec_load_n(moments + column, lanes) + sum, lanes);
        }
    for (float *group = moments; group < moments + columns; group += block->width) {
        float moment = 0;
        row_moments((const float *[]){group}, 1, block->width, (float[]){0}, false, &moment);
        for (int i = 0; i < block->width; i++)
            group[i] = moment / (float)rows;
    }
}

void LEVEL(normalize)(const DnnNorm *norm, const DnnNormBlock *block, float *scratch) {
    const int columns = block->output.columns;
    float *means = scratch, *factors = scratch + columns;
    if (norm->centers)
        group_moments(block, NULL, means);
    for (int column = 0; !norm->centers && column < columns; column++)
        means[column] = 0;
    group_moments(block, means, factors);
    for (int column = 0; column < columns; column++)
        factors[column] = 1 / sqrtf(factors[column] + norm->epsilon);
    for (ptrdiff_t row = 0; row < block->output.rows; row++)
        for (int column = 0; column < columns; column += LANES)
            store_normalized(norm, block, row, column,
                             vec_load_n(means + column, lanes_at(column, columns)),
                             vec_load_n(factors + column, lanes_at(column, columns)));
}
