/* Any processor: no intrinsics and no flags. The compiler lowers these four lanes to whatever the
 * architecture's baseline has. simd/simd.h has the contract. */
#pragma once

#include <math.h>
#include <stdint.h>

#define LEVEL_NAME "scalar"
#define LEVEL(name) dnn_scalar_##name
#define LANES 4
#define PANEL_VECTORS 2
#define TILE_PIXELS(vectors) ((vectors) == 2 ? 5 : 8)
#define DEPTHWISE_ROWS 1

typedef float Vec __attribute__((vector_size(16)));
typedef float UnalignedVec __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t Choice __attribute__((vector_size(16)));

INLINE Vec vec_set(float value) {
    return (Vec){value, value, value, value};
}

INLINE Vec vec_load(const float *from) {
    return *(const UnalignedVec *)from;
}

INLINE void vec_store(float *to, Vec value) {
    *(UnalignedVec *)to = value;
}

#include "kernels/cpu/simd/partial4.h"

INLINE Vec vec_fma(Vec a, Vec b, Vec c) {
    return a * b + c;
}

INLINE Vec choose(Choice first, Vec a, Vec b) {
    return (Vec)((first & (Choice)a) | (~first & (Choice)b));
}

INLINE Vec vec_sqrt(Vec x) {
    return (Vec){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

INLINE Vec vec_min(Vec a, Vec b) {
    return choose(a < b, a, b);
}

INLINE Vec vec_max(Vec a, Vec b) {
    return choose(a > b, a, b);
}

INLINE Vec vec_scale_negative(Vec x, Vec scale) {
    return choose(x < vec_set(0), x * scale, x);
}

INLINE float vec_sum(Vec x) {
    return (x[0] + x[2]) + (x[1] + x[3]);
}

INLINE float vec_largest(Vec x) {
    x = vec_max(x, (Vec){x[2], x[3], x[0], x[1]});
    return x[0] > x[1] ? x[0] : x[1];
}

INLINE void vec_zip(Vec a, Vec b, Vec *low, Vec *high) {
    *low = (Vec){a[0], b[0], a[1], b[1]};
    *high = (Vec){a[2], b[2], a[3], b[3]};
}
