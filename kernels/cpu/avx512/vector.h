/* AVX-512: 32 registers of 16 floats. simd/simd.h has the contract. */
#pragma once

#include <immintrin.h>

#define LEVEL_NAME "avx512"
#define LEVEL(name) dnn_avx512_##name
#define LANES 16
#define PANEL_VECTORS 4
#define TILE_PIXELS(vectors) ((vectors) == 4 ? 6 : 8)
#define DEPTHWISE_ROWS 2

typedef float Vec __attribute__((vector_size(64)));

INLINE Vec vec_set(float value) {
    return _mm512_set1_ps(value);
}

INLINE Vec vec_load(const float *from) {
    return _mm512_loadu_ps(from);
}

INLINE void vec_store(float *to, Vec value) {
    _mm512_storeu_ps(to, value);
}

/* One instruction, where a shift takes four that the compiler repeats under each branch. */
INLINE __mmask16 first_lanes(int n) {
    static const __mmask16 masks[LANES + 1] = {0x0,   0x1,    0x3,    0x7,    0xF,   0x1F,
                                               0x3F,  0x7F,   0xFF,   0x1FF,  0x3FF, 0x7FF,
                                               0xFFF, 0x1FFF, 0x3FFF, 0x7FFF, 0xFFFF};
    return masks[n];
}

INLINE Vec vec_load_n(const float *from, int n) {
    return _mm512_maskz_loadu_ps(first_lanes(n), from);
}

INLINE void vec_store_n(float *to, Vec value, int n) {
    _mm512_mask_storeu_ps(to, first_lanes(n), value);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm512_fmadd_ps(a, b, c);
}

INLINE Vec vec_sqrt(Vec x) {
    return _mm512_sqrt_ps(x);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm512_min_ps(a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm512_max_ps(a, b);
}

INLINE Vec vec_scale_negative(Vec x, Vec scale) {
    return _mm512_mask_mul_ps(x, _mm512_cmp_ps_mask(x, _mm512_setzero_ps(), _CMP_LT_OQ), x, scale);
}

INLINE float vec_sum(Vec x) {
    return _mm512_reduce_add_ps(x);
}

INLINE float vec_largest(Vec x) {
    return _mm512_reduce_max_ps(x);
}

INLINE void vec_zip(Vec a, Vec b, Vec *low, Vec *high) {
    const __m512i order = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
    *low = _mm512_permutex2var_ps(a, order, b);
    *high = _mm512_permutex2var_ps(a, _mm512_add_epi32(order, _mm512_set1_epi32(LANES / 2)), b);
}
