#include "kernels/cpu/picture.h"

#include <math.h>

#include "kernels/tone-map.h"

/* NaN becomes `low`, so no point can lead outside a plane. */
static float clamp(float value, float low, float high) {
    return fminf(fmaxf(value, low), high);
}

static float mix(float from, float to, float share) {
    return from + (to - from) * share;
}

typedef struct {
    int low, high;
    float share; /* of `high` */
} Taps;

static Taps taps_at(DnnSampleAxis axis, float point) {
    float at = clamp(point * axis.scale + axis.offset, (float)axis.first, (float)axis.last);
    int low = (int)at;
    return (Taps){low, low < axis.last ? low + 1 : low, at - (float)low};
}

static float value_at(const DnnPicture *picture, const DnnComponent *c, int i, int j) {
    return (float)dnn_load_sample(picture, dnn_component_sample(picture, c, i, j));
}

static float interpolate(const DnnPicture *picture, const DnnComponent *c, float x, float y) {
    Taps i = taps_at(dnn_sample_axis(picture->left, picture->width, c->shift_x, c->cosited_x), x);
    Taps j = taps_at(dnn_sample_axis(picture->top, picture->height, c->shift_y, c->cosited_y), y);
    float upper =
        mix(value_at(picture, c, i.low, j.low), value_at(picture, c, i.high, j.low), i.share);
    float lower =
        mix(value_at(picture, c, i.low, j.high), value_at(picture, c, i.high, j.high), i.share);
    return mix(upper, lower, j.share);
}

/* The samples along one axis that a filter reaches. */
typedef struct {
    int first, last;
    float centre, width;
} Reach;

static Reach reach_of(const DnnSampling *sampling, int axis, DnnSampleAxis samples, float point) {
    float centre =
        clamp(point * samples.scale + samples.offset, (float)samples.first, (float)samples.last);
    float width = dnn_filter_width(sampling, axis, samples),
          radius = width * dnn_filter_radius(sampling->bicubic);
    return (Reach){(int)fmaxf(ceilf(centre - radius), (float)samples.first),
                   (int)fminf(centre + radius, (float)samples.last), centre, width};
}

static float weight_at(const DnnSampling *sampling, Reach reach, int sample) {
    return dnn_filter_weight(sampling->bicubic, DNN_BICUBIC_A,
                             ((float)sample - reach.centre) / reach.width);
}

static float filter(const DnnPicture *picture, const DnnSampling *sampling, const DnnComponent *c,
                    float x, float y) {
    Reach across = reach_of(
        sampling, 0, dnn_sample_axis(picture->left, picture->width, c->shift_x, c->cosited_x), x);
    Reach down = reach_of(
        sampling, 1, dnn_sample_axis(picture->top, picture->height, c->shift_y, c->cosited_y), y);
    double sum = 0, total = 0;
    for (int j = down.first; j <= down.last; j++)
        for (int i = across.first; i <= across.last; i++) {
            double weight = weight_at(sampling, down, j) * weight_at(sampling, across, i);
            sum += weight * value_at(picture, c, i, j);
            total += weight;
        }
    return (float)(sum / total);
}

/* How much of the result comes from the picture rather than the fill, along one axis. */
static float coverage(DnnBorder border, float point, float size) {
    if (border == DNN_BORDER_FILL)
        return point >= 0 && point < size ? 1 : 0;
    if (border == DNN_BORDER_FADE)
        return clamp(fminf(point, size - point) + 0.5F, 0, 1);
    return 1;
}

static double pq_light(double signal) {
    double root = pow(signal, 1 / (double)DNN_PQ_M2);
    return DNN_PQ_PEAK *
           pow(fmax(root - DNN_PQ_C1, 0) / (DNN_PQ_C2 - DNN_PQ_C3 * root), 1 / (double)DNN_PQ_M1);
}

static double hlg_scene_light(double signal) {
    return signal <= 0.5 ? signal * signal / 3
                         : (exp((signal - DNN_HLG_C) / DNN_HLG_A) + DNN_HLG_B) / 12;
}

static double weighted(const float weights[3], const double values[3]) {
    return weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2];
}

static void map_to_sdr(DnnTransfer transfer, float rgb[3]) {
    double wide[3], light[3], largest = DNN_KNEE;
    for (int c = 0; c < 3; c++)
        wide[c] = (transfer == DNN_TRANSFER_PQ ? pq_light : hlg_scene_light)(rgb[c] / 255.0);
    double gain = transfer == DNN_TRANSFER_PQ
                      ? 1
                      : DNN_HLG_PEAK * pow(weighted(dnn_bt2020_luma, wide), DNN_HLG_GAMMA - 1);
    for (int c = 0; c < 3; c++) {
        light[c] = fmax(gain * weighted(dnn_bt2020_to_bt709[c], wide), 0);
        largest = fmax(largest, light[c]);
    }
    double excess = (largest - DNN_KNEE) / (1 - DNN_KNEE);
    double limited = DNN_KNEE + (1 - DNN_KNEE) * excess / (1 + excess);
    for (int c = 0; c < 3; c++)
        rgb[c] = (float)(255 * pow(light[c] * limited / largest, 1 / (double)DNN_SDR_GAMMA));
}

static void color_at(const DnnPicture *picture, const DnnSampling *sampling, float x, float y,
                     float rgb[3]) {
    float width = (float)picture->width;
    float height = (float)picture->height;
    float covered = coverage(sampling->border, x, width) * coverage(sampling->border, y, height);
    float values[3] = {0};
    x = clamp(x, 0.5F, width - 0.5F);
    y = clamp(y, 0.5F, height - 0.5F);
    for (int c = 0; c < picture->n_components; c++)
        values[c] = sampling->bicubic || sampling->antialias
                        ? filter(picture, sampling, &picture->components[c], x, y)
                        : interpolate(picture, &picture->components[c], x, y);
    for (int c = 0; c < 3; c++) {
        const float *row = picture->to_rgb[c];
        float value = row[0] * values[0] + row[1] * values[1] + row[2] * values[2] + row[3];
        rgb[c] = clamp(value, 0, 255);
    }
    if (picture->transfer != DNN_TRANSFER_SDR)
        map_to_sdr(picture->transfer, rgb);
    for (int c = 0; c < 3; c++)
        rgb[c] = mix(sampling->fill, rgb[c], covered);
}

static float channel_of(const float rgb[3], DnnChannelOrder order, int channel) {
    if (order == DNN_ORDER_GRAY)
        return DNN_LUMA_RED * rgb[0] + DNN_LUMA_GREEN * rgb[1] + DNN_LUMA_BLUE * rgb[2];
    return rgb[order == DNN_ORDER_BGR ? 2 - channel : channel];
}

static float transformed(const float row[3], int u, int v) {
    return row[0] * ((float)u + 0.5F) + (row[1] * ((float)v + 0.5F) + row[2]);
}

void dnn_pad_rows(const DnnSampling *sampling, float *rows, int count) {
    ptrdiff_t channels = sampling->order == DNN_ORDER_GRAY ? 1 : 3,
              length = sampling->width * channels;
    for (float *row = rows; row < rows + count * length; row += length)
        for (ptrdiff_t i = length - sampling->padding * channels; i < length; i++)
            row[i] =
                sampling->fill * sampling->scale[i % channels] + sampling->offset[i % channels];
}

void dnn_reference_sample(const DnnPicture *picture, const DnnSampling *sampling, float *tensor) {
    int channels = sampling->order == DNN_ORDER_GRAY ? 1 : 3;
    float *value = tensor;
    for (int v = 0; v < sampling->height; v++)
        for (int u = 0; u < sampling->width; u++) {
            float rgb[3];
            color_at(picture, sampling, transformed(sampling->transform[0], u, v),
                     transformed(sampling->transform[1], u, v), rgb);
            for (int c = 0; c < channels; c++)
                *value++ =
                    channel_of(rgb, sampling->order, c) * sampling->scale[c] + sampling->offset[c];
        }
    dnn_pad_rows(sampling, tensor, sampling->height);
}
