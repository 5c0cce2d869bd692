/* Elementwise functions over the rows of a matrix. */
#include "kernels/cpu/simd/activation.h"

#define SIGN_BIT 0x80000000U

INLINE Vec load_operand(DnnOperand operand, ptrdiff_t row, int column, int lanes) {
    const float *values = operand.data + row * operand.pitch;
    return operand.splat ? vec_set(*values) : vec_load_n(values + column, lanes);
}

INLINE Vec vec_abs(Vec x) {
    return (Vec)((BitVec)x & ~SIGN_BIT);
}

/* Abramowitz and Stegun's formula 7.1.26, which is off by 1.5e-7 at most. */
INLINE Vec vec_erf(Vec x) {
    const Vec t = vec_set(1) / vec_fma(vec_abs(x), vec_set(0.3275911F), vec_set(1));
    Vec series = vec_fma(vec_set(1.061405429F), t, vec_set(-1.453152027F));
    series = vec_fma(series, t, vec_set(1.421413741F));
    series = vec_fma(series, t, vec_set(-0.284496736F));
    series = vec_fma(series, t, vec_set(0.254829592F));
    const Vec size = vec_set(1) - series * t * vec_exp(-x * x);
    return (Vec)((BitVec)size ^ ((BitVec)x & SIGN_BIT));
}

/* log(1 + u) is 2 atanh(u / (2 + u)), whose series is short for u up to 1. */
INLINE Vec vec_softplus(Vec x) {
    const Vec u = vec_exp(-vec_abs(x));
    const Vec s = u / (u + vec_set(2));
    Vec series = vec_zero();
    UNROLL
    for (int power = 13; power > 0; power -= 2)
        series = vec_fma(series, s * s, vec_set(2.0F / (float)power));
    return vec_fma(series, s, vec_max(x, vec_zero()));
}

INLINE Vec apply_unary(const DnnUnary *unary, Vec x) {
    static const float no_slopes[LANES];
    switch (unary->kind) {
    case DNN_UNARY_EXP:
        /* The square overflows and underflows where e^x should. */
        x = vec_exp(x * vec_set(0.5F));
        return x * x;
    case DNN_UNARY_TANH:
        return vec_set(1) - vec_set(2) / (vec_exp(x + x) + vec_set(1));
    case DNN_UNARY_ABS:
        return vec_abs(x);
    case DNN_UNARY_ERF:
        return vec_erf(x);
    case DNN_UNARY_SOFTPLUS:
        return vec_softplus(x);
    case DNN_UNARY_ELU:
        return vec_fma(vec_exp(vec_min(x, vec_zero())) - vec_set(1), vec_set(unary->a),
                       vec_max(x, vec_zero()));
    default:
        activate(&x, 1, 1, unary, no_slopes);
        return x;
    }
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
