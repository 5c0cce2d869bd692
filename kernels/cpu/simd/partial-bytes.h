/* Partial loads and stores of bytes, for levels that have no masks for them. */
#pragma once

/* The usual sizes are constants, and so one instruction. */
INLINE void copy_few(void *to, const void *from, int n, int most) {
    if (__builtin_expect(n == most, 1))
        memcpy(to, from, most);
    else if (n == most / 2)
        memcpy(to, from, most / 2);
    else
        for (int i = 0; i < n; i++)
            ((volatile uint8_t *)to)[i] = ((const uint8_t *)from)[i];
}

INLINE ByteVec bytes_load_n(const uint8_t *from, int n) {
    ByteVec bytes = {0};
    copy_few(&bytes, from, n, BYTE_LANES);
    return bytes;
}

INLINE void bytes_store_n(uint8_t *to, ByteVec bytes, int n) {
    copy_few(to, &bytes, n, BYTE_LANES);
}

/* A quarter fits a general register. These are for little-endian processors. */
INLINE uint64_t load_few(const uint8_t *from, int n) {
    uint64_t bits = 0;
    if (__builtin_expect(n == LANES, 1))
        memcpy(&bits, from, LANES);
    else
        while (n-- > 0)
            bits = bits << 8 | from[n];
    return bits;
}

INLINE void store_few(uint8_t *to, uint64_t bits, int n) {
    if (__builtin_expect(n == LANES, 1))
        memcpy(to, &bits, LANES);
    else
        for (; n > 0; n--, bits >>= 8)
            *to++ = (uint8_t)bits;
}
