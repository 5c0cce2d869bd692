/* Sums and products of bytes, and the conversions between bytes and floats. */
#include "kernels/cpu/simd/bytes.h"

/* What a row computes from x and y, which are bytes unless it says otherwise. */
typedef enum { SUM, PRODUCT, SUM_WITH_FLOATS, PRODUCT_WITH_FLOATS, FLOATS_ALONE } Source;

/* A result, in the output's numbers, is x * left + y * right + offset for a sum, and
 * x * y * left + offset for a product. */
typedef struct {
    IntVec x_zero, y_zero;
    Vec left, right, offset;
    const uint8_t *x;
    const void *y;
} Row;

INLINE Vec result_at(const Row *row, Source source, int column, int lanes) {
    const Vec y = source == SUM || source == PRODUCT
                      ? load_steps((const uint8_t *)row->y + column, lanes, row->y_zero)
                      : vec_load_n((const float *)row->y + column, lanes);
    if (source == FLOATS_ALONE)
        return vec_fma(y, row->right, row->offset);
    const Vec x = load_steps(row->x + column, lanes, row->x_zero);
    return source == PRODUCT || source == PRODUCT_WITH_FLOATS
               ? vec_fma(x * y, row->left, row->offset)
               : vec_fma(x, row->left, vec_fma(y, row->right, row->offset));
}

INLINE void store_row(const Row *row, Source source, Bounds bounds, uint8_t *to, int columns) {
    int column = 0;
    for (; column + BYTE_LANES <= columns; column += BYTE_LANES) {
        Vec results[4];
        UNROLL
        for (int i = 0; i < 4; i++)
            results[i] = result_at(row, source, column + i * LANES, LANES);
        bytes_store_n(to + column, round_to_bytes(results, 4, bounds), BYTE_LANES);
    }
    for (; column < columns; column += LANES) {
        const int lanes = lanes_at(column, columns);
        const Vec result = result_at(row, source, column, lanes);
        store_quarter(to + column, round_to_bytes(&result, 1, bounds), 0, lanes);
    }
}

void LEVEL(binary_bytes)(const DnnBinary *binary, DnnByteMatrix left, DnnByteMatrix right,
                         DnnByteMatrix output) {
    const DnnUnary *clamp = &binary->activation;
    const Bounds bounds =
        clamp->kind == DNN_UNARY_CLAMP
            ? bounds_of(dnn_to_byte(clamp->a, output.format), dnn_to_byte(clamp->b, output.format))
            : bounds_of(0, UINT8_MAX);
    const bool multiplies = binary->kind == DNN_BINARY_MUL, has_bytes = right.format.scale > 0;
    const float y_scale =
        (binary->kind == DNN_BINARY_SUB ? -1 : 1) * (has_bytes ? right.format.scale : 1);
    Row row = {.x_zero = zero_point_of(left.format),
               .y_zero = zero_point_of(right.format),
               .left =
                   vec_set(left.format.scale * (multiplies ? y_scale : 1) / output.format.scale),
               .right = vec_set(y_scale / output.format.scale),
               .offset = vec_set((float)output.format.zero_point)};
    for (ptrdiff_t i = 0; i < output.rows; i++) {
        row.x = left.data + i * left.pitch;
        row.y = right.data + i * right.pitch * (has_bytes ? 1 : sizeof(float));
        uint8_t *to = output.data + i * output.pitch;
        if (has_bytes && multiplies)
            store_row(&row, PRODUCT, bounds, to, output.columns);
        else if (has_bytes)
            store_row(&row, SUM, bounds, to, output.columns);
        else if (multiplies)
            store_row(&row, PRODUCT_WITH_FLOATS, bounds, to, output.columns);
        else
            store_row(&row, SUM_WITH_FLOATS, bounds, to, output.columns);
    }
}

void LEVEL(quantize)(DnnAffine affine, DnnOperand input, DnnByteMatrix output) {
    Row row = {.right = vec_set(affine.factor / output.format.scale),
               .offset =
                   vec_set(affine.offset / output.format.scale + (float)output.format.zero_point)};
    for (ptrdiff_t i = 0; i < output.rows; i++) {
        row.y = input.data + i * input.pitch;
        store_row(&row, FLOATS_ALONE, bounds_of(0, UINT8_MAX), output.data + i * output.pitch,
                  output.columns);
    }
}

void LEVEL(dequantize)(DnnByteMatrix input, DnnMatrix output) {
    const IntVec zero_point = zero_point_of(input.format);
    for (ptrdiff_t row = 0; row < output.rows; row++)
        for (int column = 0; column < output.columns; column += LANES) {
            const int lanes = lanes_at(column, output.columns);
            const Vec steps =
                load_steps(input.data + row * input.pitch + column, lanes, zero_point);
            vec_store_n(output.data + row * output.pitch + column,
                        steps * vec_set(input.format.scale), lanes);
        }
}
