/* The fusable activations. */
#pragma once

#include "kernels/cpu/simd/simd.h"

#define LOG2_E 1.44269504F
#define SIGN_BIT 0x80000000U
#define MOST_ACTIVATED 32 /* vectors in one call: a level has no more registers */

/* e^x within 3e-7 of its value, for x clamped to where that is a normal float. */
INLINE Vec vec_exp(Vec x) {
    /* Adding this leaves the nearest whole number, plus the exponent's bias, in the low bits. */
    const Vec shifter = vec_set(0x1.8p23F + 127);
    x = vec_clamp(x, vec_set(-87), vec_set(87));
    Vec shifted = vec_fma(x, vec_set(LOG2_E), shifter);
    Vec whole = shifted - shifter;
    /* ln 2 in two parts, of which the first multiplies exactly. */
    Vec rest = vec_fma(whole, vec_set(-0.693359375F), x);
    rest = vec_fma(whole, vec_set(2.12194440e-4F), rest);

    Vec series = vec_fma(vec_set(1.0F / 720), rest, vec_set(1.0F / 120));
    series = vec_fma(series, rest, vec_set(1.0F / 24));
    series = vec_fma(series, rest, vec_set(1.0F / 6));
    series = vec_fma(series, rest, vec_set(0.5F));
    series = vec_fma(series, rest, vec_set(1));
    series = vec_fma(series, rest, vec_set(1));
    return series * (Vec)((BitVec)shifted << 23);
}

/* 2^(x * factor) + addend, for a power from -127 to 127. At -127 the power is exactly 0. It is
 * shorter than vec_exp(), and its error grows with the size of x. One term fewer would show in the
 * outputs of a deep network. */
INLINE Vec power_of_two(Vec x, float factor, float addend) {
    const Vec shifter = vec_set(0x1.8p23F + 127);
    Vec shifted = vec_fma(x, vec_set(factor), shifter);
    Vec rest = vec_fma(x, vec_set(factor), shifter - shifted);
    /* The polynomial nearest to 2^rest, from -1/2 to 1/2. */
    Vec series = vec_fma(vec_set(0.00132647274F), rest, vec_set(0.00967151297F));
    series = vec_fma(series, rest, vec_set(0.0555073375F));
    series = vec_fma(series, rest, vec_set(0.240222421F));
    series = vec_fma(series, rest, vec_set(0.693146978F));
    series = vec_fma(series, rest, vec_set(1));
    return vec_fma(series, (Vec)((BitVec)shifted << 23), vec_set(addend));
}

/* 1 + e^-x. In a narrow layer it takes as long as the convolution. */
INLINE Vec sigmoid_divisor(Vec x) {
    return power_of_two(vec_clamp(x, vec_set(-87), vec_set(87)), -LOG2_E, 1);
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

INLINE Vec vec_tanh(Vec x) {
    return vec_set(1) - vec_set(2) / (vec_exp(x + x) + vec_set(1));
}

INLINE Vec vec_gelu(Vec x, bool with_tanh) {
    if (with_tanh)
        return x / sigmoid_divisor(x * vec_fma(x * x, vec_set(2 * DNN_GELU_CUBIC),
                                               vec_set(2 * DNN_GELU_LINEAR)));
    /* It is max(x, 0) - |x| P(-|x|), for the normal distribution P. The polynomial is fitted to the
     * logarithm of P, and puts the result off by 1e-7 at most. */
    const Vec size = vec_min(vec_set(10), vec_abs(x)), half = x * vec_set(0.5F);
    Vec series = vec_fma(vec_set(2.92871671e-05F), size, vec_set(-0.000734418377F));
    series = vec_fma(series, size, vec_set(0.00796019376F));
    series = vec_fma(series, size, vec_set(-0.0532132333F));
    series = vec_fma(series, size, vec_set(-0.458931888F));
    series = vec_fma(series, size, vec_set(-1.15114338F));
    series = vec_fma(series, size, vec_set(-1));
    return vec_fma(-size, power_of_two(series, 1, 0), half + vec_abs(half));
}

/* GELU is too long to unroll in every tile. It works on a copy, so that the tile itself can stay in
 * registers. */
INLINE void activate_gelu(Vec *values, int n, bool with_tanh) {
    Vec copy[MOST_ACTIVATED];
    UNROLL
    for (int i = 0; i < n; i++)
        copy[i] = values[i];
    LEVEL(gelu)(copy, n, with_tanh);
    UNROLL
    for (int i = 0; i < n; i++)
        values[i] = copy[i];
}

INLINE Vec hard_sigmoid(Vec x, Vec slope, Vec offset) {
    return vec_clamp(vec_fma(x, slope, offset), vec_zero(), vec_set(1));
}

/* Applies the function to values[pixels][vectors]. PRELU reads a slope vector for each vector. */
INLINE void activate(Vec *values, int pixels, int vectors, const DnnUnary *unary,
                     const float *slopes) {
    const int n = pixels * vectors;
    switch (unary->kind) {
    case DNN_UNARY_CLAMP:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] = vec_clamp(values[i], vec_set(unary->a), vec_set(unary->b));
        break;
    case DNN_UNARY_LEAKY_RELU:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] = vec_scale_negative(values[i], vec_set(unary->a));
        break;
    case DNN_UNARY_PRELU:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] = vec_scale_negative(values[i], vec_load(&slopes[i % vectors * LANES]));
        break;
    case DNN_UNARY_SIGMOID:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] = vec_set(1) / sigmoid_divisor(values[i]);
        break;
    case DNN_UNARY_SILU:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] = values[i] / sigmoid_divisor(values[i]);
        break;
    case DNN_UNARY_HARD_SIGMOID:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] = hard_sigmoid(values[i], vec_set(unary->a), vec_set(unary->b));
        break;
    case DNN_UNARY_HARD_SWISH:
        UNROLL
        for (int i = 0; i < n; i++)
            values[i] *= hard_sigmoid(values[i], vec_set(1.0F / 6), vec_set(0.5F));
        break;
    case DNN_UNARY_GELU:
    case DNN_UNARY_GELU_TANH:
        activate_gelu(values, n, unary->kind == DNN_UNARY_GELU_TANH);
        break;
    default:
        break;
    }
}
