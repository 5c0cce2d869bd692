#include "src/backend/cpu/product.h"

#include <string.h>

/* A row of zeros comes first, as the bias. */
size_t dnn_cpu_product_floats(const DnnCpuLevel *level, int depth, int columns) {
    return (size_t)dnn_round_up(columns, level->lanes) * (depth + 1);
}

void dnn_cpu_product_pack(const DnnCpuProduct *product, const float *values, ptrdiff_t depth_step,
                          ptrdiff_t column_step, float factor) {
    const int lanes = product->level->lanes, panel = product->level->max_panel;
    const int padded = dnn_round_up(product->columns, lanes);
    float *to = product->packed + padded;
    memset(product->packed, 0, padded * sizeof(float));
    for (int first = 0; first < product->columns; first += panel) {
        const int used = dnn_min(panel, product->columns - first),
                  width = dnn_round_up(used, lanes);
        for (ptrdiff_t k = 0; k < product->depth; k++, to += width) {
            const float *from = values + k * depth_step + first * column_step;
            if (column_step == 1 && factor == 1)
                memcpy(to, from, used * sizeof(float));
            else
                for (ptrdiff_t c = 0; c < used; c++)
                    to[c] = from[c * column_step] * factor;
            memset(to + used, 0, (width - used) * sizeof(float));
        }
    }
}

static DnnImage as_image(const float *data, int pitch, int rows, int columns) {
    return data ? (DnnImage){(float *)data, 1, rows, columns, pitch, .held = 1} : (DnnImage){0};
}

void dnn_cpu_product_run(const DnnCpuProduct *product, DnnOperand left, DnnOperand addend,
                         DnnMatrix output) {
    const DnnLayer layer = {
        .input = as_image(left.data, left.pitch, output.rows, product->depth),
        .output = as_image(output.data, output.pitch, output.rows, output.columns),
        .residual = as_image(addend.data, addend.pitch, output.rows, output.columns),
        .conv.window = {.size = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}},
        .panel = product->level->max_panel,
        .weights = product->packed + dnn_round_up(product->columns, product->level->lanes),
        .bias = product->packed,
        .slopes = product->packed,
        .zeros = product->packed,
    };
    product->level->convolve(&layer, (DnnRange){0, output.rows}, (DnnRange){0, output.columns});
}
