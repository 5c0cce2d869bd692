/* For the kernels that are compiled twice: for images of floats, and with DNN_BYTES for images of
 * bytes. Both compute in vectors of floats, which hold a byte as its steps from the zero point. */
#pragma once

#ifdef DNN_BYTES
#include "kernels/cpu/simd/epilogue-bytes.h"

#define FOR_ELEMENTS(name) LEVEL(name##_bytes)
#define HAS_TILES BYTES_HAVE_TILES
typedef uint8_t Element;

#define load_elements load_steps
#define zero_of(image) zero_point_of((image)->format)

/* Takes values in the input's steps. */
INLINE void store_elements(const DnnImage *input, const DnnImage *output, Element *to, Vec values,
                           int lanes) {
    values = vec_fma(values, vec_set(input->format.scale / output->format.scale),
                     vec_set((float)output->format.zero_point));
    store_quarter(to, round_to_bytes(&values, 1, bounds_of(0, UINT8_MAX)), 0, lanes);
}

/* Images of bytes are always whole. */
INLINE Element *element_row(const DnnImage *image, int y) {
    return (Element *)image->data + (ptrdiff_t)y * image->width * image->pitch;
}

typedef Element *Place;
#define place_of_row(layer, y) element_row(&(layer)->output, y)
#define place_after(layer, place, pixels) ((place) + (ptrdiff_t)(pixels) * (layer)->output.pitch)
#define finish finish_bytes

#else
#include "kernels/cpu/simd/epilogue.h"

#define FOR_ELEMENTS(name) LEVEL(name)
#define HAS_TILES true
typedef float Element;

#define load_elements(from, lanes, zero) ((void)(zero), vec_load_n(from, lanes))
#define zero_of(image) ((IntVec){0})
#define store_elements(input, output, to, values, lanes)                                           \
    ((void)(output), vec_store_n(to, values, lanes))
#define element_row dnn_image_row
#endif
