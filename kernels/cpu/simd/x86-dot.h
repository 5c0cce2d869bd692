/* Dot products of bytes on x86. The level gives ADD_DOT() for VNNI's `vpdpbusd`, and
 * multiply_pairs() for `pmaddwd`. */
#pragma once

#ifdef DNN_EXTENSION
typedef IntVec Inputs, Weights;
#define DOT_PIXELS TILE_PIXELS
#define to_inputs(words) (words)
#define to_weights(words) (words)

/* With the intrinsic, GCC copies each sum to another register and back. */
INLINE IntVec dot(Inputs x, Weights w, IntVec sum) {
    ADD_DOT(x, w, sum);
    return sum;
}
#else
/* `pmaddubsw` would saturate, so the even and the odd bytes are widened to 16 bits. */
typedef int16_t ShortVec __attribute__((vector_size(BYTE_LANES)));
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
#endif
