/* Direct convolution in floats. */
#include "kernels/cpu/simd/epilogue.h"

typedef Vec Sum, Inputs, Weights;

#define first_sum(layer, channel) vec_load((layer)->bias + (channel))
#define broadcast(word) vec_set(*(word))
#define load_weights vec_load
#define multiply_add vec_fma
#define finish_tile finish
#define PIXELS_FOR TILE_PIXELS
#define HAS_BLOCKS false
#define PASSES(layer) 1
#define PADDING_COUNTS false

#include "kernels/cpu/simd/convolve.h"

void LEVEL(convolve)(const DnnLayer *layer, DnnRange pixels, DnnRange channels) {
    convolve(layer, pixels, channels);
}
