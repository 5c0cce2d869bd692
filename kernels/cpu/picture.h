/* Sampling and blending in plain C: the truth for every other implementation. */
#pragma once

#include <math.h>

#include "kernels/filter.h"
#include "kernels/picture.h"

/* Fills the whole tensor. The point is first moved inside the picture's outermost pixel centres,
 * and then each component is clamped to the samples that serve visible pixels. FADE mixes that
 * colour with the fill by the share of the bilinear weights that falls on the picture. */
void dnn_reference_sample(const DnnPicture *picture, const DnnSampling *sampling, float *tensor);

/* Fills the sampling's padding in `count` rows of a tensor. */
void dnn_pad_rows(const DnnSampling *sampling, float *rows, int count);

/* Rounds to the nearest value. A sample's mean is over the visible pixels that it serves, of which
 * those outside the patch are transparent. */
void dnn_reference_blend(const DnnPicture *picture, const DnnPatch *patch);

/* The address of sample (i, j). */
static inline uint8_t *dnn_component_sample(const DnnPicture *picture,
                                            const DnnComponent *component, int i, int j) {
    return picture->planes[component->plane] +
           (component->offset + (ptrdiff_t)j * component->stride + (ptrdiff_t)i * component->step);
}

static inline int dnn_load_sample(const DnnPicture *picture, const uint8_t *at) {
    return picture->wide_mask ? at[!picture->is_big_endian] << 8 | at[picture->is_big_endian] : *at;
}

/* The largest value, which also has a one for each bit in use. */
static inline int dnn_sample_mask(const DnnPicture *picture) {
    return picture->wide_mask ? picture->wide_mask : UINT8_MAX;
}

/* `value` is not negative. */
static inline void dnn_store_sample(const DnnPicture *picture, uint8_t *at, int value) {
    const int mask = dnn_sample_mask(picture);
    value = value > mask ? mask : value & mask;
    at[picture->is_big_endian] = (uint8_t)value;
    if (picture->wide_mask)
        at[!picture->is_big_endian] = (uint8_t)(value >> 8);
}

/* How a component's samples lie along one axis: the point p of the visible picture is at sample
 * p * scale + offset, and samples first..last may be read. */
typedef struct {
    float scale, offset;
    int first, last;
} DnnSampleAxis;

static inline DnnSampleAxis dnn_sample_axis(int start, int size, int shift, bool cosited) {
    float scale = 1.0F / (float)(1 << shift);
    return (DnnSampleAxis){
        .scale = scale,
        .offset = (float)start * scale - (cosited ? 0.5F * scale : 0.5F),
        .first = start >> shift,
        .last = (start + size - 1) >> shift,
    };
}

/* By how much the filter is widened along the picture's x (0) or y (1), for a component. */
static inline float dnn_filter_width(const DnnSampling *sampling, int axis, DnnSampleAxis samples) {
    const float *row = sampling->transform[axis];
    const float spacing = sqrtf(row[0] * row[0] + row[1] * row[1]) * samples.scale;
    return sampling->antialias ? fminf(fmaxf(spacing, 1), DNN_MAX_FILTER_WIDTH) : 1;
}

/* BT.601's weights of red, green and blue. */
#define DNN_LUMA_RED 0.299F
#define DNN_LUMA_GREEN 0.587F
#define DNN_LUMA_BLUE 0.114F
