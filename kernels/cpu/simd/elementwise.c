/* Elementwise functions over the rows of a matrix. */
#include <float.h>
#include <math.h>

#include "kernels/cpu/simd/activation.h"

INLINE Vec load_operand(DnnOperand operand, ptrdiff_t row, int column, int lanes) {
    const float *values = operand.data + row * operand.pitch;
    return operand.splat ? vec_set(*values) : vec_load_n(values + column, lanes);
}

/* For s up to 1/3 in size. */
INLINE Vec twice_atanh(Vec s) {
    Vec series = vec_zero();
    UNROLL
    for (int power = 13; power > 0; power -= 2)
        series = vec_fma(series, s * s, vec_set(2.0F / (float)power));
    return series * s;
}

/* log(1 + u) is 2 atanh(u / (2 + u)). */
INLINE Vec vec_softplus(Vec x) {
    const Vec u = vec_exp(-vec_abs(x));
    return twice_atanh(u / (u + vec_set(2))) + vec_max(x, vec_zero());
}

void LEVEL(gelu)(Vec *values, int count, bool with_tanh) {
    /* Two at a time, since each is one long chain of operations. */
    for (int i = 0; i < count; i += 2) {
        const int next = dnn_min(i + 1, count - 1);
        const Vec first = values[i], second = values[next];
        values[i] = vec_gelu(first, with_tanh);
        values[next] = vec_gelu(second, with_tanh);
    }
}

INLINE Vec vec_choose(IntVec first, Vec a, Vec b) {
    return (Vec)((first & (IntVec)a) | (~first & (IntVec)b));
}

INLINE Vec vec_truth(IntVec holds) {
    return (Vec)(holds & (IntVec)vec_set(1));
}

/* From 2^23 on a float has no fraction, so adding that much rounds it away. */
INLINE Vec vec_round(Vec x) {
    const Vec large = vec_set(0x1p23F), size = vec_abs(x);
    const Vec whole = vec_choose(size < large, size + large - large, size);
    return (Vec)((BitVec)whole | ((BitVec)x & SIGN_BIT));
}

INLINE Vec vec_floor(Vec x) {
    const Vec nearest = vec_round(x);
    return nearest - vec_truth(nearest > x);
}

/* x is m * 2^e with m near 1, and log(m) is 2 atanh((m - 1) / (m + 1)). Denormals count as 0. */
INLINE Vec vec_log(Vec x) {
    const IntVec exponent = (IntVec)((BitVec)x - (BitVec)vec_set(0.70710678F)) >> 23;
    const Vec m = (Vec)((BitVec)x - ((BitVec)exponent << 23));
    const Vec result = vec_fma(__builtin_convertvector(exponent, Vec), vec_set(0.69314718F),
                               twice_atanh((m - vec_set(1)) / (m + vec_set(1))));
    const Vec special = vec_choose(x < vec_zero(), vec_set(NAN),
                                   vec_choose(x < vec_set(FLT_MIN), vec_set(-INFINITY), x));
    return vec_choose((x >= vec_set(FLT_MIN)) & (x < vec_set(INFINITY)), result, special);
}

INLINE Vec apply_unary(const DnnUnary *unary, Vec x) {
    static const float no_slopes[LANES];
    switch (unary->kind) {
    case DNN_UNARY_EXP:
        /* The square overflows and underflows where e^x should. */
        x = vec_exp(x * vec_set(0.5F));
        return x * x;
    case DNN_UNARY_TANH:
        return vec_tanh(x);
    case DNN_UNARY_ABS:
        return vec_abs(x);
    case DNN_UNARY_ERF:
        return vec_erf(x);
    case DNN_UNARY_SOFTPLUS:
        return vec_softplus(x);
    case DNN_UNARY_ELU:
        return vec_fma(vec_exp(vec_min(x, vec_zero())) - vec_set(1), vec_set(unary->a),
                       vec_max(x, vec_zero()));
    case DNN_UNARY_LOG:
        return vec_log(x);
    case DNN_UNARY_SQRT:
        return vec_sqrt(x);
    case DNN_UNARY_FLOOR:
        return vec_floor(x);
    case DNN_UNARY_ROUND:
        return vec_round(x);
    case DNN_UNARY_TRUNCATE:
        return (Vec)((BitVec)vec_floor(vec_abs(x)) | ((BitVec)x & SIGN_BIT));
    case DNN_UNARY_IS_NAN:
        return vec_truth((IntVec)vec_abs(x) > (IntVec)vec_set(INFINITY));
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
    case DNN_BINARY_EQUAL:
        return vec_truth(x == y);
    case DNN_BINARY_LESS:
        return vec_truth(x < y);
    case DNN_BINARY_MASK:
        return vec_choose(x == vec_zero(), vec_zero(), y);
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
