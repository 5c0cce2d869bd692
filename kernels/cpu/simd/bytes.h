/* What the kernels on bytes need of a level, from its byte-vector.h:
 *
 *   ByteVec                      4 * LANES bytes: four quarters
 *   bytes_load_n, bytes_store_n  touch only the first n bytes
 *   bytes_max(a, b)
 *   load_quarter(from, n)        n bytes, up to LANES, as whole numbers
 *   store_quarter(to, bytes, quarter, n)
 *   bytes_pack(a, b, c, d)       each value of 255 or less rounded to a byte; 0 for a negative one
 *   Table, load_table(values), bytes_look_up(table, bytes)
 *
 * and for dense layers, in the terms of convolve.h:
 *
 *   Inputs, Weights, to_inputs(words), to_weights(words)
 *   dot(inputs, weights, sum)    adds four exact products of an unsigned byte and a signed one
 *   INPUT_SHIFT                  what to_inputs() takes from each byte
 *   DOT_PIXELS(vectors)          as TILE_PIXELS
 *   BYTES_ARE_FASTER             than floats, without any extension
 *   BYTES_HAVE_TILES             depthwise tiles are worth their size in the library */
#pragma once

#include "kernels/cpu/simd/simd.h"

#define BYTE_LANES (4 * LANES)
typedef uint8_t ByteVec __attribute__((vector_size(BYTE_LANES)));

#include "byte-vector.h"

/* The compiler is kept from knowing it, or it would broadcast it anew under every branch. */
INLINE IntVec zero_point_of(DnnByteFormat format) {
    IntVec zero_point = (IntVec){0} + format.zero_point;
    __asm__("" : "+m"(zero_point));
    return zero_point;
}

/* Bytes less their zero point. The lanes past `lanes` hold some number. */
INLINE Vec load_steps(const uint8_t *from, int lanes, IntVec zero_point) {
    return __builtin_convertvector(load_quarter(from, lanes) - zero_point, Vec);
}

/* The least and the greatest byte that a result may be. */
typedef struct {
    ByteVec low;
    Vec high;
} Bounds;

INLINE Bounds bounds_of(int low, int high) {
    return (Bounds){(ByteVec){0} + (uint8_t)low, vec_set((float)high)};
}

/* Up to four vectors as bytes. The last of them fills any quarters that are left. */
INLINE ByteVec round_to_bytes(const Vec *values, int count, Bounds bounds) {
    Vec quarters[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        quarters[i] = vec_min(values[dnn_min(i, count - 1)], bounds.high);
    return bytes_max(bytes_pack(quarters[0], quarters[1], quarters[2], quarters[3]), bounds.low);
}
