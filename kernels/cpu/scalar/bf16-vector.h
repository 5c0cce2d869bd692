/* bf16 emulated in floats, so that any processor can test it. simd/convolve-bf16.c has the
 * contract. */
#pragma once

#include "kernels/cpu/bf16.h"

INLINE Vec bf16_dot(IntVec x, IntVec w, Vec sum) {
    sum += (Vec)((BitVec)x & 0xFFFF0000) * (Vec)((BitVec)w & 0xFFFF0000);
    return sum + (Vec)((BitVec)x << 16) * (Vec)((BitVec)w << 16);
}

INLINE IntVec bf16_pack(Vec a, Vec b) {
    BitVec words = {0};
    for (int i = 0; i < LANES; i++) {
        words[i / 2] |= (uint32_t)dnn_to_bf16(a[i]) << i % 2 * 16;
        words[(LANES + i) / 2] |= (uint32_t)dnn_to_bf16(b[i]) << i % 2 * 16;
    }
    return (IntVec)words;
}
