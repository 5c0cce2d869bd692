/* Direct convolution of bytes, with sums in 32-bit integers. */
#include "kernels/cpu/simd/epilogue-bytes.h"
#include "kernels/cpu/simd/epilogue.h"

/* Few layers end in floats, so this is not unrolled into the tiles. */
static void finish_floats(const DnnLayer *layer, Vec *sums, int vectors, int count, ptrdiff_t pixel,
                          int channel) {
    const Place first = place_after(layer, place_of_row(layer, 0), pixel);
    for (int p = 0; p < count; p++)
        for (int v = 0; v < vectors; v++)
            finish(layer, &sums[p * vectors + v], 1, 1, 1, place_after(layer, first, p),
                   channel + v * LANES);
}

INLINE void finish_tile(const DnnLayer *layer, const IntVec *sums, int pixels, int vectors,
                        int count, ptrdiff_t pixel, int channel) {
    Vec values[MOST_ACTIVATED];
    UNROLL
    for (int i = 0; i < pixels * vectors; i++) {
        const int at = channel + i % vectors * LANES;
        values[i] = vec_fma(__builtin_convertvector(sums[i], Vec), vec_load(layer->scales + at),
                            vec_load(layer->bias + at));
    }
    if (layer->output.format.scale > 0) {
        finish_bytes(layer, values, pixels, vectors, count,
                     (uint8_t *)layer->output.data + pixel * layer->output.pitch, channel);
        return;
    }
    Vec copy[MOST_ACTIVATED];
    UNROLL
    for (int i = 0; i < pixels * vectors; i++)
        copy[i] = values[i];
    finish_floats(layer, copy, vectors, count, pixel, channel);
}

typedef IntVec Sum;

#define first_sum(layer, channel) ((IntVec)vec_load((const float *)(layer)->starts + (channel)))

/* The output is whole, so a pixel's number serves as its place. */
#define Place ptrdiff_t
#define place_of_row(layer, y) ((ptrdiff_t)(y) * (layer)->output.width)
#define place_after(layer, place, pixels) ((place) + (pixels))
#define broadcast(word) to_inputs(repeat_word(word))
#define load_weights(words) to_weights((IntVec)vec_load(words))
#define multiply_add dot
#define PIXELS_FOR DOT_PIXELS
#define HAS_BLOCKS true
#define PASSES(layer) ((layer)->passes)
#define PADDING_COUNTS true

#include "kernels/cpu/simd/convolve.h"

void EXTENDED(convolve_bytes)(const DnnLayer *layer, DnnRange pixels, DnnRange channels) {
    convolve(layer, pixels, channels);
}
