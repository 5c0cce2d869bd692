/* Direct convolution in bf16, with sums in floats. The level's bf16-vector.h gives:
 *
 *   bf16_dot(x, w, sum)   adds the products of both halves of each word
 *   bf16_pack(a, b)       the values of a and then of b, each rounded to the nearest bf16 */
#include "kernels/cpu/simd/epilogue.h"

#include "bf16-vector.h"

typedef Vec Sum;
typedef IntVec Inputs, Weights;

#define first_sum(layer, channel) vec_load((layer)->bias + (channel))
#define broadcast repeat_word
#define load_weights(words) ((IntVec)vec_load(words))
#define multiply_add bf16_dot
#define finish_tile finish
#define PIXELS_FOR TILE_PIXELS
#define HAS_BLOCKS true
#define PASSES(layer) 1
#define PADDING_COUNTS false

#include "kernels/cpu/simd/convolve.h"

void EXTENDED(convolve_bf16)(const DnnLayer *layer, DnnRange pixels, DnnRange channels) {
    convolve(layer, pixels, channels);
}

void EXTENDED(to_bf16)(DnnMatrix input, uint32_t *output) {
    const int words = dnn_divide_up(input.columns, 2);
    for (ptrdiff_t row = 0; row < input.rows; row++) {
        const float *from = input.data + row * input.pitch;
        float *to = (float *)output + row * words;
        int i = 0;
        for (; i + 2 * LANES <= input.columns; i += 2 * LANES)
            vec_store(to + i / 2, (Vec)bf16_pack(vec_load(from + i), vec_load(from + i + LANES)));
        if (i < input.columns) {
            const int first = lanes_at(i, input.columns),
                      second = lanes_at(i + LANES, input.columns);
            const IntVec rest =
                bf16_pack(vec_load_n(from + i, first), vec_load_n(from + i + first, second));
            vec_store_n(to + i / 2, (Vec)rest, words - i / 2);
        }
    }
}
