/* What every convolution does with its sums: residual, activation and store. */
#pragma once

#include "kernels/cpu/simd/activation.h"

/* Where a run of output pixels and their residuals start, at channel 0. */
typedef struct {
    float *output;
    const float *residual;
} Place;

INLINE Place place_of_row(const DnnLayer *layer, int y) {
    return (Place){dnn_image_row(&layer->output, y),
                   layer->residual.channels ? dnn_image_row(&layer->residual, y) : layer->zeros};
}

/* A missing residual has pitch 0, so it stays where it is. */
INLINE Place place_after(const DnnLayer *layer, Place place, ptrdiff_t pixels) {
    return (Place){place.output + pixels * layer->output.pitch,
                   place.residual + pixels * layer->residual.pitch};
}

INLINE void add_residual(const DnnLayer *layer, Vec *sums, int pixels, int vectors, int count,
                         const float *from, int channel) {
    if (channel >= layer->residual.channels)
        return;
    const ptrdiff_t pitch = layer->residual.pitch;
    UNROLL
    for (int v = 0; v < vectors; v++) {
        const int lanes = lanes_at(channel + v * LANES, layer->residual.channels);
        const float *values = from + channel + v * LANES;
        UNROLL
        for (int p = 0; p < pixels; p++)
            if (p < count)
                sums[p * vectors + v] += vec_load_n(values + p * pitch, lanes);
    }
}

/* Takes sums[pixels][vectors], which include the bias, and stores the first `count` pixels. Only
 * the last vector may reach past the output's channels. */
INLINE void finish(const DnnLayer *layer, Vec *sums, int pixels, int vectors, int count,
                   Place place, int channel) {
    if (!layer->conv.residual_last)
        add_residual(layer, sums, pixels, vectors, count, place.residual, channel);
    activate(sums, pixels, vectors, &layer->conv.activation, layer->slopes + channel);
    if (layer->conv.residual_last)
        add_residual(layer, sums, pixels, vectors, count, place.residual, channel);

    const int last = vectors - 1;
    const int lanes = lanes_at(channel + last * LANES, layer->output.channels);
    const ptrdiff_t pitch = layer->output.pitch;
    float *to = place.output + channel;
    UNROLL
    for (int p = 0; p < pixels; p++)
        if (p < count) {
            UNROLL
            for (int v = 0; v < last; v++)
                vec_store(&to[v * LANES], sums[p * vectors + v]);
            vec_store_n(&to[last * LANES], sums[p * vectors + last], lanes);
            to += pitch;
        }
}
