#include "src/backend/cpu/product.h"

#include <string.h>

#include "kernels/cpu/copy.h"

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
        const DnnMatrix packed = {to, product->depth, used, width};
        const DnnOperand given = {values + first * column_step,
                                  (int)(column_step == 1 ? depth_step : column_step), false};
        if (used < width)
            memset(to, 0, (size_t)product->depth * width * sizeof(float));
        if (depth_step == 1 && column_step != 1)
            product->level->transpose(given, packed);
        else
            dnn_copy_matrix(product->level, given, packed);
        to += (ptrdiff_t)product->depth * width;
    }
    if (factor != 1) {
        const DnnMatrix all = {product->packed + padded, 1, padded * product->depth, 0};
        product->level->binary(&(DnnBinary){.kind = DNN_BINARY_MUL},
                               (DnnOperand){all.data, 0, false}, (DnnOperand){&factor, 0, true},
                               all);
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
