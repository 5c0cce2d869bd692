/* AArch64 NEON: 32 registers of 4 floats. simd/simd.h has the contract. */
#pragma once

#include <arm_neon.h>

#define LEVEL_NAME "neon"
#define LEVEL(name) dnn_neon_##name
#define LANES 4
#define PANEL_VECTORS 4
#define TILE_PIXELS(vectors) ((vectors) == 4 ? 5 : (vectors) == 3 ? 6 : 8)
#define DEPTHWISE_ROWS 2

typedef float32x4_t Vec;

INLINE Vec vec_set(float value) {
    return vdupq_n_f32(value);
}

INLINE Vec vec_load(const float *from) {
    return vld1q_f32(from);
}

INLINE void vec_store(float *to, Vec value) {
    vst1q_f32(to, value);
}

#include "kernels/cpu/simd/partial4.h"

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return vfmaq_f32(c, a, b);
}

INLINE Vec vec_sqrt(Vec x) {
    return vsqrtq_f32(x);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return vminnmq_f32(a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return vmaxnmq_f32(a, b);
}

INLINE Vec vec_scale_negative(Vec x, Vec scale) {
    return vbslq_f32(vcltzq_f32(x), x * scale, x);
}

INLINE float vec_sum(Vec x) {
    return vaddvq_f32(x);
}

INLINE float vec_largest(Vec x) {
    return vmaxnmvq_f32(x);
}

INLINE void vec_zip(Vec a, Vec b, Vec *low, Vec *high) {
    *low = vzip1q_f32(a, b);
    *high = vzip2q_f32(a, b);
}
