/* Bytes on any processor. simd/bytes.h has the contract. */
#pragma once

#define INPUT_SHIFT 0
#define BYTES_ARE_FASTER false
#define BYTES_HAVE_TILES false

INLINE ByteVec bytes_load_n(const uint8_t *from, int n) {
    ByteVec bytes = {0};
    memcpy(&bytes, from, n);
    return bytes;
}

INLINE void bytes_store_n(uint8_t *to, ByteVec bytes, int n) {
    memcpy(to, &bytes, n);
}

INLINE ByteVec bytes_max(ByteVec a, ByteVec b) {
    return a ^ ((a ^ b) & (ByteVec)(b > a));
}

INLINE IntVec load_quarter(const uint8_t *from, int n) {
    return (IntVec){from[0], from[n > 1], from[n > 2 ? 2 : 0], from[n > 3 ? 3 : 0]};
}

INLINE void store_quarter(uint8_t *to, ByteVec bytes, int quarter, int n) {
    const uint32_t word = ((BitVec)bytes)[quarter];
    memcpy(to, &word, n);
}

/* Adding 2^23 leaves the nearest whole number in the low bits. */
static __attribute__((unused)) ByteVec bytes_pack(Vec a, Vec b, Vec c, Vec d) {
    const Vec quarters[] = {a, b, c, d};
    ByteVec bytes = {0};
    for (int i = 0; i < 4; i++) {
        const BitVec numbers = (BitVec)(vec_max(quarters[i], vec_zero()) + vec_set(0x1p23F));
        for (int lane = 0; lane < LANES; lane++)
            bytes[i * LANES + lane] = (uint8_t)numbers[lane];
    }
    return bytes;
}

typedef const uint8_t *Table;
#define load_table(values) (values)

INLINE ByteVec bytes_look_up(const Table *table, ByteVec bytes) {
    for (int i = 0; i < BYTE_LANES; i++)
        bytes[i] = (*table)[bytes[i]];
    return bytes;
}

typedef IntVec Inputs, Weights;
#define DOT_PIXELS(vectors) 4
#define to_inputs(words) (words)
#define to_weights(words) (words)

INLINE IntVec dot(Inputs x, Weights w, IntVec sum) {
    for (int shift = 0; shift < 32; shift += 8)
        sum += (IntVec)((BitVec)x << shift >> 24) * ((IntVec)((BitVec)w << shift) >> 24);
    return sum;
}
