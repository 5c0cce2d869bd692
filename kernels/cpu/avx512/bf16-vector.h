/* AVX-512 BF16. simd/convolve-bf16.c has the contract. */
#pragma once

INLINE Vec bf16_dot(IntVec x, IntVec w, Vec sum) {
    return _mm512_dpbf16_ps(sum, (__m512bh)x, (__m512bh)w);
}

INLINE IntVec bf16_pack(Vec a, Vec b) {
    return (IntVec)_mm512_cvtne2ps_pbh(b, a);
}
