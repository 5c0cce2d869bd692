/* The frame sampler. Coordinates and colours are computed in vectors. The four samples around each
 * point are fetched one by one, since a gather reads whole words and could leave the plane. */
#include "kernels/cpu/picture.h"
#include "kernels/cpu/simd/tone-map.h"

/* Pixels that pass through each phase together, so that their cache misses overlap. */
#define CHUNK 64
#define CHUNK_VECTORS (CHUNK / LANES)

typedef union {
    Vec vectors[CHUNK_VECTORS];
    IntVec int_vectors[CHUNK_VECTORS];
    BitVec bit_vectors[CHUNK_VECTORS];
    float floats[CHUNK];
    int32_t ints[CHUNK];
    uint32_t bits[CHUNK];
} Chunk;

typedef struct {
    int count;      /* vectors in use */
    Chunk x, y;     /* moved inside the picture */
    Chunk coverage; /* the picture's share of the result */
} Points;

/* NaN becomes `low`, so no point can lead outside a plane. */
INLINE Vec confine(Vec value, float low, float high) {
    return vec_min(vec_max(value, vec_set(low)), vec_set(high));
}

INLINE Vec coverage_of(DnnBorder border, Vec point, float size) {
    if (border == DNN_BORDER_FILL)
        return (Vec)((point >= vec_zero()) & (point < vec_set(size)) & (IntVec)vec_set(1));
    if (border == DNN_BORDER_FADE)
        return confine(vec_min(point, vec_set(size) - point) + vec_set(0.5F), 0, 1);
    return vec_set(1);
}

INLINE Vec transformed(const float row[3], Vec u, int v) {
    return vec_set(row[0]) * u + vec_set(row[1] * ((float)v + 0.5F) + row[2]);
}

/* Returns whether any point takes colour from the picture. */
static bool locate(const DnnPicture *picture, const DnnSampling *sampling, int u, int v,
                   Points *points) {
    static const float centers[16] = {0.5F, 1.5F, 2.5F,  3.5F,  4.5F,  5.5F,  6.5F,  7.5F,
                                      8.5F, 9.5F, 10.5F, 11.5F, 12.5F, 13.5F, 14.5F, 15.5F};
    const float width = (float)picture->width;
    const float height = (float)picture->height;
    Vec covered = vec_zero();
    for (int i = 0; i < points->count; i++) {
        const Vec columns = vec_load(centers) + vec_set((float)(u + i * LANES));
        const Vec x = transformed(sampling->transform[0], columns, v);
        const Vec y = transformed(sampling->transform[1], columns, v);
        points->x.vectors[i] = confine(x, 0.5F, width - 0.5F);
        points->y.vectors[i] = confine(y, 0.5F, height - 0.5F);
        points->coverage.vectors[i] =
            coverage_of(sampling->border, x, width) * coverage_of(sampling->border, y, height);
        covered += points->coverage.vectors[i];
    }
    for (int lane = 0; lane < LANES; lane++)
        if (covered[lane] > 0)
            return true;
    return false;
}

/* The first of two neighbouring samples. At the far edge it is the last but one, with all of the
 * weight on the second, so that the second is always one step on. */
INLINE IntVec first_sample(DnnSampleAxis axis, Vec point, Vec *share) {
    const Vec at = confine(vec_fma(point, vec_set(axis.scale), vec_set(axis.offset)),
                           (float)axis.first, (float)axis.last);
    const Vec limit = vec_set((float)dnn_max(axis.first, axis.last - 1));
    const IntVec index = __builtin_convertvector(vec_min(at, limit), IntVec);
    *share = at - __builtin_convertvector(index, Vec);
    return index;
}

INLINE Vec byte_of(BitVec words, int index) {
    return __builtin_convertvector((IntVec)(words >> (8 * index) & 0xFF), Vec);
}

static void interpolate(const DnnPicture *picture, const DnnComponent *c, const Points *points,
                        Chunk *values) {
    const DnnSampleAxis across =
        dnn_sample_axis(picture->left, picture->width, c->shift_x, c->cosited_x);
    const DnnSampleAxis down =
        dnn_sample_axis(picture->top, picture->height, c->shift_y, c->cosited_y);
    Chunk offsets;
    Chunk right_shares;
    Chunk lower_shares;
    for (int i = 0; i < points->count; i++)
        offsets.int_vectors[i] =
            first_sample(across, points->x.vectors[i], &right_shares.vectors[i]) * c->step +
            first_sample(down, points->y.vectors[i], &lower_shares.vectors[i]) * c->stride;

    const uint8_t *samples = picture->planes[c->plane] + c->offset;
    const ptrdiff_t right = across.last > across.first ? c->step : 0;
    const ptrdiff_t below = down.last > down.first ? c->stride : 0;
    Chunk corners;
    for (int i = 0; i < points->count; i++)
        UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const uint8_t *at = samples + offsets.ints[i * LANES + lane];
        corners.bits[i * LANES + lane] = at[0] | (uint32_t)at[right] << 8 |
                                         (uint32_t)at[below] << 16 |
                                         (uint32_t)at[below + right] << 24;
    }

    for (int i = 0; i < points->count; i++) {
        const BitVec bytes = corners.bit_vectors[i];
        const Vec upper = vec_mix(byte_of(bytes, 0), byte_of(bytes, 1), right_shares.vectors[i]);
        const Vec lower = vec_mix(byte_of(bytes, 2), byte_of(bytes, 3), right_shares.vectors[i]);
        values->vectors[i] = vec_mix(upper, lower, lower_shares.vectors[i]);
    }
}

static void filter(const DnnPicture *picture, const DnnSampling *sampling, const DnnComponent *c,
                   const Points *points, Chunk *values) {
    if (sampling->bicubic || sampling->antialias)
        (LEVEL(filter))(picture, sampling, c, points->x.vectors, points->y.vectors, points->count,
                        values->vectors);
    else
        interpolate(picture, c, points, values);
}

/* The filters are linear, so a sample's two bytes can go through them apart. */
static void filter_wide(const DnnPicture *picture, const DnnSampling *sampling, DnnComponent c,
                        const Points *points, Chunk *values) {
    Chunk bytes[2];
    for (int byte = 0; byte < 2; byte++, c.offset++)
        filter(picture, sampling, &c, points, &bytes[byte ^ picture->is_big_endian]);
    for (int i = 0; i < points->count; i++)
        values->vectors[i] = vec_fma(bytes[1].vectors[i], vec_set(256), bytes[0].vectors[i]);
}

/* Turns vector `i` of the components into the tensor's channels, in place. */
INLINE void convert(const DnnPicture *picture, const DnnSampling *sampling, Vec coverage,
                    Chunk values[3], int i) {
    Vec rgb[3];
    UNROLL
    for (int c = 0; c < 3; c++) {
        Vec value = vec_set(picture->to_rgb[c][3]);
        UNROLL
        for (int k = 0; k < 3; k++)
            value = vec_fma(values[k].vectors[i], vec_set(picture->to_rgb[c][k]), value);
        rgb[c] = confine(value, 0, 255);
    }
    if (picture->transfer != DNN_TRANSFER_SDR)
        map_to_sdr(picture->transfer, rgb);
    UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = vec_mix(vec_set(sampling->fill), rgb[c], coverage);
    if (sampling->order == DNN_ORDER_GRAY)
        rgb[0] = rgb[0] * vec_set(DNN_LUMA_RED) + rgb[1] * vec_set(DNN_LUMA_GREEN) +
                 rgb[2] * vec_set(DNN_LUMA_BLUE);
    UNROLL
    for (int c = 0; c < 3; c++)
        values[c].vectors[i] = vec_fma(sampling->order == DNN_ORDER_BGR ? rgb[2 - c] : rgb[c],
                                       vec_set(sampling->scale[c]), vec_set(sampling->offset[c]));
}

static void sample_chunk(const DnnPicture *picture, const DnnSampling *sampling, int u, int v,
                         float *tensor) {
    const int pixels = dnn_min(CHUNK, sampling->width - u);
    Points points;
    points.count = dnn_divide_up(pixels, LANES);
    const bool covered = locate(picture, sampling, u, v, &points);

    Chunk values[3] = {0};
    for (int c = 0; covered && c < picture->n_components; c++) {
        if (picture->wide_mask)
            filter_wide(picture, sampling, picture->components[c], &points, &values[c]);
        else
            filter(picture, sampling, &picture->components[c], &points, &values[c]);
    }
    for (int i = 0; i < points.count; i++)
        convert(picture, sampling, points.coverage.vectors[i], values, i);

    const ptrdiff_t first = (ptrdiff_t)v * sampling->width + u;
    if (sampling->order == DNN_ORDER_GRAY)
        for (int p = 0; p < pixels; p++)
            tensor[first + p] = values[0].floats[p];
    else
        for (int p = 0; p < pixels; p++)
            UNROLL
    for (int c = 0; c < 3; c++)
        tensor[(first + p) * 3 + c] = values[c].floats[p];
}

void LEVEL(sample)(const DnnPicture *picture, const DnnSampling *sampling, float *tensor,
                   DnnRange rows) {
    for (int v = rows.from; v < rows.to; v++)
        for (int u = 0; u < sampling->width; u += CHUNK)
            sample_chunk(picture, sampling, u, v, tensor);
}
