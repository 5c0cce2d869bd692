/* Bytes with NEON, and its dot product extension. simd/bytes.h has the contract. */
#pragma once

#include "kernels/cpu/simd/partial-bytes.h"

/* Both factors of a product must be signed. */
#define INPUT_SHIFT 128
#define BYTES_ARE_FASTER false
#define BYTES_HAVE_TILES true

INLINE ByteVec bytes_max(ByteVec a, ByteVec b) {
    return (ByteVec)vmaxq_u8((uint8x16_t)a, (uint8x16_t)b);
}

INLINE IntVec load_quarter(const uint8_t *from, int n) {
    return (IntVec)vmovl_u16(vget_low_u16(vmovl_u8(vcreate_u8(load_few(from, n)))));
}

INLINE void store_quarter(uint8_t *to, ByteVec bytes, int quarter, int n) {
    store_few(to, ((BitVec)bytes)[quarter], n);
}

INLINE ByteVec bytes_pack(Vec a, Vec b, Vec c, Vec d) {
    const int16x8_t first = vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(a)), vcvtnq_s32_f32(b));
    const int16x8_t second = vqmovn_high_s32(vqmovn_s32(vcvtnq_s32_f32(c)), vcvtnq_s32_f32(d));
    return (ByteVec)vqmovun_high_s16(vqmovun_s16(first), second);
}

typedef struct {
    uint8x16x4_t parts[4];
} Table;

INLINE Table load_table(const uint8_t *values) {
    Table table;
    memcpy(&table, values, sizeof table);
    return table;
}

/* An index past a part's 64 entries leaves the result as it is. */
INLINE ByteVec bytes_look_up(const Table *table, ByteVec bytes) {
    uint8x16_t result = vdupq_n_u8(0);
    UNROLL
    for (int i = 0; i < 4; i++)
        result = vqtbx4q_u8(result, table->parts[i], (uint8x16_t)(bytes - (uint8_t)(64 * i)));
    return (ByteVec)result;
}

typedef int8x16_t Inputs, Weights;
#define DOT_PIXELS TILE_PIXELS

#ifdef DNN_EXTENSION
#define to_inputs(words) ((Inputs)((ByteVec)(words) ^ INPUT_SHIFT))
#define to_weights(words) ((Weights)(words))
#define dot(x, w, sum) ((IntVec)vdotq_s32((int32x4_t)(sum), x, w))
#else
/* The first two bytes of every word, and then the last two. */
INLINE Weights to_weights(IntVec words) {
    const uint8x16_t order = {0, 1, 4, 5, 8, 9, 12, 13, 2, 3, 6, 7, 10, 11, 14, 15};
    return vqtbl1q_s8((int8x16_t)words, order);
}

INLINE Inputs to_inputs(IntVec words) {
    return to_weights((IntVec)((ByteVec)words ^ INPUT_SHIFT));
}

INLINE IntVec dot(Inputs x, Weights w, IntVec sum) {
    const int32x4_t first = vpadalq_s16((int32x4_t)sum, vmull_s8(vget_low_s8(x), vget_low_s8(w)));
    return (IntVec)vpadalq_s16(first, vmull_high_s8(x, w));
}
#endif
