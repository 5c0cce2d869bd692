/* Puts weights in the order in which the kernels read them. Each function takes one group's
 * weights, [outputs][taps][inputs], and fills zeroed memory. The packed outputs are rounded up to
 * whole vectors of `lanes`; the last panel is only as wide as it must be. */
#pragma once

typedef struct {
    int outputs, taps, inputs;
    int panel, lanes;
} DnnPacking;

/* [panel][tap][input][output of the panel]. Depthwise weights have one input and one vector to a
 * panel. */
void dnn_pack_direct(const DnnPacking *packing, const float *weights, float *packed);

/* The same, with points * points transformed taps in place of size * size. */
void dnn_pack_winograd(const DnnPacking *packing, int size, int points, const float *weights,
                       float *packed);

/* In bf16, as word-weights.h orders them. */
void dnn_pack_bf16(const DnnPacking *packing, const float *weights, void *packed);
