/* Normalisation. The variance is taken around the mean, so that a large mean costs no precision. */
#include <math.h>

#include "kernels/cpu/simd/activation.h"

/* Rows summed apart before they join the total, which bounds the rounding error. */
#define ROWS_PER_SUM 128

static float row_moment(const float *values, int count, float mean, bool squares) {
    Vec sums = vec_zero();
    int i = 0;
    for (; i + LANES <= count; i += LANES) {
        const Vec x = vec_load(values + i) - vec_set(mean);
        sums = squares ? vec_fma(x, x, sums) : sums + x;
    }
    float sum = vec_sum(sums);
    for (; i < count; i++)
        sum += (values[i] - mean) * (squares ? values[i] - mean : 1);
    return sum / (float)count;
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

static void normalize_row(const DnnNorm *norm, const DnnNormBlock *block) {
    const float *values = block->input.data;
    const float mean = norm->centers ? row_moment(values, block->width, 0, false) : 0;
    const float factor = 1 / sqrtf(row_moment(values, block->width, mean, true) + norm->epsilon);
    for (int column = 0; column < block->width; column += LANES)
        store_normalized(norm, block, 0, column, vec_set(mean), vec_set(factor));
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
        const float moment = row_moment(group, block->width, 0, false) / (float)rows;
        for (int i = 0; i < block->width; i++)
            group[i] = moment;
    }
}

static void normalize_groups(const DnnNorm *norm, const DnnNormBlock *block, float *means,
                             float *factors) {
    const int columns = block->output.columns;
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

void LEVEL(normalize)(const DnnNorm *norm, const DnnNormBlock *block, float *scratch) {
    if (block->output.rows == 1 && block->output.columns == block->width)
        normalize_row(norm, block);
    else
        normalize_groups(norm, block, scratch, scratch + block->output.columns);
}
