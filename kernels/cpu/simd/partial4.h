/* Partial loads and stores for levels that have four lanes and no masks. */
#pragma once

INLINE Vec vec_load_n(const float *from, int n) {
    if (__builtin_expect(n == LANES, 1))
        return vec_load(from);
    return (Vec){n > 0 ? from[0] : 0, n > 1 ? from[1] : 0, n > 2 ? from[2] : 0, 0};
}

INLINE void vec_store_n(float *to, Vec value, int n) {
    if (__builtin_expect(n == LANES, 1)) {
        vec_store(to, value);
        return;
    }
    if (n > 0)
        to[0] = value[0];
    if (n > 1)
        to[1] = value[1];
    if (n > 2)
        to[2] = value[2];
}
