/* AVX2 with FMA: 16 registers of 8 floats. simd/simd.h has the contract. */
#pragma once

#include <immintrin.h>

#define LEVEL_NAME "avx2"
#define LEVEL(name) dnn_avx2_##name
#define LANES 8
#define PANEL_VECTORS 2
#define TILE_PIXELS(vectors) ((vectors) == 2 ? 6 : 8)
#define DEPTHWISE_ROWS 1

typedef float Vec __attribute__((vector_size(32)));

INLINE Vec vec_set(float value) {
    return _mm256_set1_ps(value);
}

INLINE Vec vec_load(const float *from) {
    return _mm256_loadu_ps(from);
}

INLINE void vec_store(float *to, Vec value) {
    _mm256_storeu_ps(to, value);
}

INLINE __m256i first_lanes(int n) {
    static const int window[2 * LANES] = {-1, -1, -1, -1, -1, -1, -1, -1};
    return _mm256_loadu_si256((const __m256i *)(window + LANES - n));
}

INLINE Vec vec_load_n(const float *from, int n) {
    if (__builtin_expect(n == LANES, 1))
        return vec_load(from);
    return _mm256_maskload_ps(from, first_lanes(n));
}

/* A masked store is microcoded on AMD's cores, so whole vectors avoid it. */
INLINE void vec_store_n(float *to, Vec value, int n) {
    if (__builtin_expect(n == LANES, 1))
        vec_store(to, value);
    else
        _mm256_maskstore_ps(to, first_lanes(n), value);
}

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return _mm256_fmadd_ps(a, b, c);
}

INLINE Vec vec_sqrt(Vec x) {
    return _mm256_sqrt_ps(x);
}

INLINE Vec vec_min(Vec a, Vec b) {
    return _mm256_min_ps(a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return _mm256_max_ps(a, b);
}

INLINE Vec vec_scale_negative(Vec x, Vec scale) {
    return _mm256_blendv_ps(x, x * scale, x);
}

INLINE float vec_sum(Vec x) {
    x += (Vec)_mm256_permute2f128_ps(x, x, 1);
    x += (Vec)_mm256_permute_ps(x, 0x4E);
    return x[0] + x[1];
}

INLINE float vec_largest(Vec x) {
    x = vec_max(x, _mm256_permute2f128_ps(x, x, 1));
    x = vec_max(x, _mm256_permute_ps(x, 0x4E));
    return x[0] > x[1] ? x[0] : x[1];
}

INLINE void vec_zip(Vec a, Vec b, Vec *low, Vec *high) {
    const Vec first = _mm256_unpacklo_ps(a, b), second = _mm256_unpackhi_ps(a, b);
    *low = _mm256_permute2f128_ps(first, second, 0x20);
    *high = _mm256_permute2f128_ps(first, second, 0x31);
}
