/* Elementwise functions and reductions over the rows of a matrix. */
#include <math.h>

#include "kernels/cpu/simd/activation.h"

/* Rows summed apart before they join the total, which bounds the rounding error. */
#define ROWS_PER_SUM 128

INLINE Vec load_operand(DnnOperand operand, ptrdiff_t row, int column, int lanes) {
    const float *values = operand.data + row * operand.pitch;
    return operand.splat ? vec_set(*values) : vec_load_n(values + column, lanes);
}

INLINE Vec apply_unary(const DnnUnary *unary, Vec x) {
    static const float no_slopes[LANES];
    if (unary->kind == DNN_UNARY_EXP) {
        /* The square overflows and underflows where e^x should. */
        Vec root = vec_exp(x * vec_set(0.5F));
        return root * root;
    }
    if (unary->kind == DNN_UNARY_TANH)
        return vec_set(1) - vec_set(2) / (vec_exp(x + x) + vec_set(1));
    activate(&x, 1, 1, unary, no_slopes);
    return x;
}

void LEVEL(unary)(const DnnUnary *unary, DnnOperand input, DnnMatrix output) {
    const DnnUnary function = *unary;
    for (ptrdiff_t row = 0; row < output.rows; row++)
        for (int column = 0; column < output.columns; column += LANES) {
            const int lanes = lanes_at(column, output.columns);
            vec_store_n(output.data + row * output.pitch + column,
                        apply_unary(&function, load_operand(input, row, column, lanes)), lanes);
        }
}

INLINE Vec apply_binary(DnnBinaryKind kind, Vec x, Vec y) {
    switch (kind) {
    case DNN_BINARY_ADD:
        return x + y;
    case DNN_BINARY_SUB:
        return x - y;
    case DNN_BINARY_MUL:
        return x * y;
    case DNN_BINARY_DIV:
        return x / y;
    case DNN_BINARY_MIN:
        return vec_min(x, y);
    case DNN_BINARY_MAX:
        return vec_max(x, y);
    default:
        return vec_scale_negative(x, y);
    }
}

void LEVEL(binary)(const DnnBinary *binary, DnnOperand left, DnnOperand right, DnnMatrix output) {
    const DnnBinary function = *binary;
    for (ptrdiff_t row = 0; row < output.rows; row++)
        for (int column = 0; column < output.columns; column += LANES) {
            const int lanes = lanes_at(column, output.columns);
            Vec value = apply_binary(function.kind, load_operand(left, row, column, lanes),
                                     load_operand(right, row, column, lanes));
            vec_store_n(output.data + row * output.pitch + column,
                        apply_unary(&function.activation, value), lanes);
        }
}

void LEVEL(reduce)(DnnReduceKind kind, DnnMatrix input, float *output) {
    const bool maximum = kind == DNN_REDUCE_MAX;
    const Vec neutral = vec_set(maximum ? -INFINITY : 0);
    for (int column = 0; column < input.columns; column += LANES) {
        const int lanes = lanes_at(column, input.columns);
        Vec total = neutral;
        for (int first = 0; first < input.rows; first += ROWS_PER_SUM) {
            Vec part = neutral;
            for (ptrdiff_t row = first; row < dnn_min(first + ROWS_PER_SUM, input.rows); row++) {
                Vec value = vec_load_n(input.data + row * input.pitch + column, lanes);
                part = maximum ? vec_max(value, part) : part + value;
            }
            total = maximum ? vec_max(part, total) : total + part;
        }
        if (kind == DNN_REDUCE_MEAN)
            total /= vec_set((float)input.rows);
        vec_store_n(output + column, total, lanes);
    }
}

/* Detectors have thousands of rows of a few classes. So the exponentials, which cost the most, are
 * a pass of their own, in which dense rows fill whole vectors. */
void LEVEL(softmax)(DnnOperand input, DnnMatrix output) {
    for (ptrdiff_t row = 0; row < output.rows; row++) {
        const float *from = input.data + row * input.pitch;
        float largest = -INFINITY;
        for (int i = 0; i < output.columns; i++)
            largest = from[i] > largest ? from[i] : largest;
        for (int i = 0; i < output.columns; i++)
            output.data[row * output.pitch + i] = from[i] - largest;
    }

    const DnnMatrix joined = {output.data, 1, output.rows * output.columns, 0};
    LEVEL(unary)
    (&(DnnUnary){.kind = DNN_UNARY_EXP}, (DnnOperand){output.data, output.pitch, false},
     output.pitch == output.columns ? joined : output);

    for (ptrdiff_t row = 0; row < output.rows; row++) {
        float *values = output.data + row * output.pitch;
        double sum = 0;
        for (int i = 0; i < output.columns; i++)
            sum += values[i];
        const float scale = 1 / (float)sum;
        for (int i = 0; i < output.columns; i++)
            values[i] *= scale;
    }
}
