/* As epilogue.h, for a convolution whose output is stored in bytes. */
#pragma once

#include "kernels/cpu/simd/bytes.h"

INLINE void store_tile(const Vec *sums, int pixels, int vectors, int count, Bounds bounds,
                       uint8_t *to, ptrdiff_t pitch, int last_lanes) {
    UNROLL
    for (int first = 0; first < pixels * vectors; first += 4) {
        const int n = dnn_min(4, pixels * vectors - first);
        const ByteVec bytes = round_to_bytes(sums + first, n, bounds);
        UNROLL
        for (int i = first; i < first + n; i++) {
            const bool is_last = i % vectors == vectors - 1;
            if (i / vectors >= count)
                return;
            store_quarter(to + i % vectors * LANES, bytes, i - first, is_last ? last_lanes : LANES);
            to += is_last ? pitch : 0;
            KEEP_IN_REGISTER(to);
        }
    }
}

/* Takes sums[pixels][vectors] in the output's numbers, and stores the first `count` pixels. */
INLINE void finish_bytes(const DnnLayer *layer, const Vec *sums, int pixels, int vectors, int count,
                         uint8_t *to, int channel) {
    const Bounds bounds = {(ByteVec)repeat_word(layer->least_bytes), vec_set(layer->greatest_byte)};
    const int left = layer->output.channels - channel - (vectors - 1) * LANES;
    if (__builtin_expect(left >= LANES, 1))
        store_tile(sums, pixels, vectors, count, bounds, to + channel, layer->output.pitch, LANES);
    else
        store_tile(sums, pixels, vectors, count, bounds, to + channel, layer->output.pitch, left);
}
