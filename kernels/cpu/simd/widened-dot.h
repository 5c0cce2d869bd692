/* Dot products on x86 without VNNI. `pmaddubsw` would saturate, so the even and the odd bytes are
 * widened to 16 bits. The level gives ShortVec, and multiply_pairs() for `pmaddwd`. */
#pragma once

typedef uint16_t UnsignedShortVec __attribute__((vector_size(BYTE_LANES)));

typedef struct {
    ShortVec even, odd;
} Inputs, Weights;

#define DOT_PIXELS(vectors) ((vectors) > PANEL_VECTORS / 2 ? 4 : 8)

INLINE Inputs to_inputs(IntVec words) {
    return (Inputs){(ShortVec)words & 0xFF, (ShortVec)((UnsignedShortVec)words >> 8)};
}

INLINE Weights to_weights(IntVec words) {
    return (Weights){(ShortVec)((UnsignedShortVec)words << 8) >> 8, (ShortVec)words >> 8};
}

INLINE IntVec dot(Inputs x, Weights w, IntVec sum) {
    return sum + (multiply_pairs(x.even, w.even) + multiply_pairs(x.odd, w.odd));
}
