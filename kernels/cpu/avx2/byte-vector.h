/* Bytes with AVX2, and its extension AVX-VNNI. simd/bytes.h has the contract. */
#pragma once

#include "kernels/cpu/simd/partial-bytes.h"

#define INPUT_SHIFT 0
#define BYTES_ARE_FASTER true
#define BYTES_HAVE_TILES true

INLINE ByteVec bytes_max(ByteVec a, ByteVec b) {
    return (ByteVec)_mm256_max_epu8((__m256i)a, (__m256i)b);
}

INLINE IntVec load_quarter(const uint8_t *from, int n) {
    return (IntVec)_mm256_cvtepu8_epi32(_mm_cvtsi64_si128((int64_t)load_few(from, n)));
}

INLINE void store_quarter(uint8_t *to, ByteVec bytes, int quarter, int n) {
    store_few(to, ((__m256i)bytes)[quarter], n);
}

/* The packing instructions work within each 16 bytes, which the permutation undoes. */
INLINE ByteVec bytes_pack(Vec a, Vec b, Vec c, Vec d) {
    const __m256i first = _mm256_packs_epi32(_mm256_cvtps_epi32(a), _mm256_cvtps_epi32(b));
    const __m256i second = _mm256_packs_epi32(_mm256_cvtps_epi32(c), _mm256_cvtps_epi32(d));
    return (ByteVec)_mm256_permutevar8x32_epi32(_mm256_packus_epi16(first, second),
                                                _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* A shuffle reads 16 entries, and gives 0 for a negative index. So in each half of the table, a
 * part holds its difference from the part before, and a byte collects those up to its own. */
typedef struct {
    __m256i parts[2][8];
} Table;

INLINE Table load_table(const uint8_t *values) {
    const __m128i *given = (const __m128i *)values;
    Table table;
    for (int i = 0; i < 16; i++) {
        const __m128i before = i % 8 ? _mm_loadu_si128(given + i - 1) : _mm_setzero_si128();
        table.parts[i / 8][i % 8] =
            _mm256_broadcastsi128_si256(_mm_loadu_si128(given + i) ^ before);
    }
    return table;
}

INLINE ByteVec bytes_look_up(const Table *table, ByteVec bytes) {
    __m256i index = (__m256i)(bytes & 0x7F), halves[2] = {{0}, {0}};
    UNROLL
    for (int i = 0; i < 8; i++) {
        halves[0] ^= _mm256_shuffle_epi8(table->parts[0][i], index);
        halves[1] ^= _mm256_shuffle_epi8(table->parts[1][i], index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    return (ByteVec)_mm256_blendv_epi8(halves[0], halves[1], (__m256i)bytes);
}

#define ADD_DOT(x, w, sum) __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum) : "x"(x), "x"(w))
#define multiply_pairs(x, w) ((IntVec)_mm256_madd_epi16((__m256i)(x), (__m256i)(w)))
#include "kernels/cpu/simd/x86-dot.h"
