/* Which pixels a point of a grid or of a region reads, for every CPU kernel that samples them. */
#pragma once

#include <math.h>

#include "kernels/params.h"

/* Two pixels along an axis. They are always inside the image; one that is not has weight 0. */
typedef struct {
    int at[2];
    float weight[2];
} DnnTaps;

/* NaN becomes `low`. */
static inline float dnn_confine(float x, float low, float high) {
    return x > low ? (x < high ? x : high) : low;
}

/* Pixel i's centre is at i, and `position` is from -2 to size + 1. */
static inline DnnTaps dnn_taps_at(float position, int size) {
    const int low = (int)(position + 2) - 2;
    const float share = position - (float)low;
    DnnTaps taps = {{low, low + 1}, {1 - share, share}};
    for (int i = 0; i < 2; i++)
        if (taps.at[i] < 0 || taps.at[i] >= size) {
            taps.at[i] = 0;
            taps.weight[i] = 0;
        }
    return taps;
}

static inline DnnTaps dnn_grid_taps(const DnnGridSample *sample, float point, int size) {
    const float start = sample->aligns_corners ? 0 : -0.5F;
    const float span = (float)(size - sample->aligns_corners), last = (float)(size - 1);
    float distance = (point + 1) * span / 2;
    if (sample->padding == DNN_GRID_REFLECTION)
        distance = span - fabsf(fmodf(fabsf(distance), 2 * span) - span);
    float position = sample->padding == DNN_GRID_ZEROS ? dnn_confine(start + distance, -2, last + 2)
                                                       : dnn_confine(start + distance, 0, last);
    return dnn_taps_at(sample->linear ? position : rintf(position), size);
}

/* A region's cells along one axis. */
typedef struct {
    float start, cell;
    int samples; /* in a cell */
} DnnRoiAxis;

/* `region` is (x0, y0, x1, y1), and axis 0 is the height. */
static inline DnnRoiAxis dnn_roi_axis(const DnnRoiAlign *align, const float *region, int axis) {
    const float start = region[1 - axis] * align->scale, end = region[3 - axis] * align->scale;
    const float cell =
        (align->half_pixel ? end - start : fmaxf(end - start, 1)) / (float)align->size[axis];
    return (DnnRoiAxis){start - (align->half_pixel ? 0.5F : 0), cell,
                        align->samples ? align->samples
                                       : (int)dnn_confine(ceilf(cell), 0, DNN_MAX_ROI_SAMPLES)};
}

/* The weights include the sample's share of its cell. */
static inline DnnTaps dnn_roi_taps(DnnRoiAxis axis, int cell, int sample, int size) {
    const float samples = (float)axis.samples;
    const float position =
        axis.start + (float)cell * axis.cell + ((float)sample + 0.5F) * axis.cell / samples;
    DnnTaps taps = dnn_taps_at(dnn_confine(position, 0, (float)(size - 1)), size);
    for (int i = 0; i < 2; i++)
        taps.weight[i] *= position >= -1 && position <= (float)size ? 1 / samples : 0;
    return taps;
}
