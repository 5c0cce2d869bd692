/* Bytes with AVX-512, and its extensions VNNI and VBMI. simd/bytes.h has the contract. */
#pragma once

#define INPUT_SHIFT 0
#define BYTES_ARE_FASTER true
#define BYTES_HAVE_TILES true

INLINE __mmask64 first_bytes(int n) {
    return n < BYTE_LANES ? ((uint64_t)1 << n) - 1 : UINT64_MAX;
}

INLINE ByteVec bytes_load_n(const uint8_t *from, int n) {
    return (ByteVec)_mm512_maskz_loadu_epi8(first_bytes(n), from);
}

INLINE void bytes_store_n(uint8_t *to, ByteVec bytes, int n) {
    _mm512_mask_storeu_epi8(to, first_bytes(n), (__m512i)bytes);
}

INLINE ByteVec bytes_max(ByteVec a, ByteVec b) {
    return (ByteVec)_mm512_max_epu8((__m512i)a, (__m512i)b);
}

INLINE IntVec load_quarter(const uint8_t *from, int n) {
    const bool is_whole = __builtin_constant_p(n) && n == LANES;
    return (IntVec)_mm512_cvtepu8_epi32(is_whole ? _mm_loadu_si128((const __m128i *)from)
                                                 : _mm_maskz_loadu_epi8(first_lanes(n), from));
}

INLINE __m128i quarter_of(__m512i bytes, int quarter) {
    return quarter == 0   ? _mm512_castsi512_si128(bytes)
           : quarter == 1 ? _mm512_extracti32x4_epi32(bytes, 1)
           : quarter == 2 ? _mm512_extracti32x4_epi32(bytes, 2)
                          : _mm512_extracti32x4_epi32(bytes, 3);
}

INLINE void store_quarter(uint8_t *to, ByteVec bytes, int quarter, int n) {
    if (__builtin_expect(n == LANES, 1))
        _mm_storeu_si128((__m128i *)to, quarter_of((__m512i)bytes, quarter));
    else
        _mm_mask_storeu_epi8(to, first_lanes(n), quarter_of((__m512i)bytes, quarter));
}

/* The packing instructions work within each 16 bytes, which the permutation undoes. */
INLINE ByteVec bytes_pack(Vec a, Vec b, Vec c, Vec d) {
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const __m512i first = _mm512_packs_epi32(_mm512_cvtps_epi32(a), _mm512_cvtps_epi32(b));
    const __m512i second = _mm512_packs_epi32(_mm512_cvtps_epi32(c), _mm512_cvtps_epi32(d));
    return (ByteVec)_mm512_permutexvar_epi32(order, _mm512_packus_epi16(first, second));
}

typedef struct {
    __m512i parts[4];
} Table;

INLINE Table load_table(const uint8_t *values) {
    Table table;
    memcpy(&table, values, sizeof table);
    return table;
}

#if defined(DNN_EXTENSION) && defined(__AVX512VBMI__)
INLINE ByteVec bytes_look_up(const Table *table, ByteVec bytes) {
    const __m512i x = (__m512i)bytes, *parts = table->parts;
    return (ByteVec)_mm512_mask_blend_epi8(_mm512_movepi8_mask(x),
                                           _mm512_permutex2var_epi8(parts[0], x, parts[1]),
                                           _mm512_permutex2var_epi8(parts[2], x, parts[3]));
}
#else
/* Of the upper byte of each 16 bits. The table is read as 128 pairs; the result is the lower byte.
 */
INLINE __m512i look_up_upper(const __m512i *parts, __m512i x) {
    const __m512i index = _mm512_srli_epi16(x, 9);
    const __m512i pair = _mm512_mask_blend_epi16(
        _mm512_movepi16_mask(x), _mm512_permutex2var_epi16(parts[0], index, parts[1]),
        _mm512_permutex2var_epi16(parts[2], index, parts[3]));
    return _mm512_mask_srli_epi16(pair, _mm512_test_epi16_mask(x, _mm512_set1_epi16(0x100)), pair,
                                  8);
}

INLINE ByteVec bytes_look_up(const Table *table, ByteVec bytes) {
    const __m512i even = look_up_upper(table->parts, _mm512_slli_epi16((__m512i)bytes, 8));
    const __m512i odd = look_up_upper(table->parts, (__m512i)bytes);
    return (ByteVec)_mm512_mask_blend_epi8(0xAAAAAAAAAAAAAAAA, even, _mm512_slli_epi16(odd, 8));
}
#endif

#define ADD_DOT(x, w, sum) __asm__("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(x), "v"(w))
#define multiply_pairs(x, w) ((IntVec)_mm512_madd_epi16((__m512i)(x), (__m512i)(w)))
#include "kernels/cpu/simd/x86-dot.h"
