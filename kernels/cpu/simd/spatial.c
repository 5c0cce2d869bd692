/* Pooling and resizing, a vector of channels at a time. */
#include <math.h>

#include "kernels/cpu/simd/simd.h"

/* The widest image whose row is pooled down first, into the stack. */
#define MAX_POOLED_WIDTH 128

/* The taps of a window along one axis. */
typedef struct {
    int first, count; /* of those on the image */
    int divisor;      /* those that count in an average */
} Taps;

/* How many of a window's taps lie before `limit`. */
INLINE int taps_before(int limit, int start, int dilation, int size) {
    const int reach = dnn_max(0, limit - start);
    return dnn_min(size, dilation == 1 ? reach : dnn_divide_up(reach, dilation));
}

INLINE Taps taps_of(const DnnPool *pool, int axis, int index, int length) {
    const DnnWindow *window = &pool->window;
    const int size = window->size[axis];
    const int dilation = window->dilation[axis];
    const int start = index * window->stride[axis] - window->pad_before[axis];
    const int skipped = taps_before(0, start, dilation, size);
    const int count = taps_before(length, start, dilation, size) - skipped;
    const int padded = taps_before(length + window->pad_after[axis], start, dilation, size);
    return (Taps){start + skipped * dilation, count, pool->count_padding ? padded : count};
}

INLINE Vec pool_taps(const float *first, int count, ptrdiff_t step, int lanes, bool maximum) {
    Vec total = vec_set(maximum ? -INFINITY : 0);
    for (int i = 0; i < count; i++) {
        const Vec value = vec_load_n(first + i * step, lanes);
        total = maximum ? vec_max(value, total) : total + value;
    }
    return total;
}

INLINE void pool_pixel(const DnnPool *pool, const DnnImage *input, Taps rows, Taps columns,
                       float *output, bool maximum) {
    const ptrdiff_t row_pitch = (ptrdiff_t)input->width * input->pitch;
    const ptrdiff_t down = row_pitch * pool->window.dilation[0];
    const ptrdiff_t across = (ptrdiff_t)input->pitch * pool->window.dilation[1];
    const ptrdiff_t corner =
        rows.first * row_pitch + (columns.count ? (ptrdiff_t)columns.first * input->pitch : 0);
    const Vec neutral = vec_set(maximum ? -INFINITY : 0);
    const Vec scale = vec_set(1 / (float)dnn_max(1, rows.divisor * columns.divisor));
    for (int channel = 0; channel < input->channels; channel += LANES) {
        const int lanes = lanes_at(channel, input->channels);
        Vec total = neutral;
        for (int j = 0; j < rows.count; j++) {
            const Vec row = pool_taps(input->data + (corner + j * down + channel), columns.count,
                                      across, lanes, maximum);
            total = maximum ? vec_max(row, total) : total + row;
        }
        vec_store_n(output + channel, maximum ? total : total * scale, lanes);
    }
}

/* Windows that overlap share their columns' maxima. */
static void pool_row_in_two_passes(const DnnPool *pool, const DnnImage *input, Taps rows,
                                   const DnnImage *output, float *to) {
    const ptrdiff_t row_pitch = (ptrdiff_t)input->width * input->pitch;
    float columns[MAX_POOLED_WIDTH * LANES];
    for (int channel = 0; channel < input->channels; channel += LANES) {
        const int lanes = lanes_at(channel, input->channels);
        const float *top = input->data + (rows.count ? rows.first * row_pitch : 0) + channel;
        for (ptrdiff_t x = 0; x < input->width; x++)
            vec_store(columns + x * LANES,
                      pool_taps(top + x * input->pitch, rows.count,
                                row_pitch * pool->window.dilation[0], lanes, true));
        for (int x = 0; x < output->width; x++) {
            const Taps across = taps_of(pool, 1, x, input->width);
            const float *left = columns + (across.count ? across.first * LANES : 0);
            vec_store_n(to + (ptrdiff_t)x * output->pitch + channel,
                        pool_taps(left, across.count, (ptrdiff_t)pool->window.dilation[1] * LANES,
                                  LANES, true),
                        lanes);
        }
    }
}

void LEVEL(pool)(const DnnPool *pool, const DnnImage *input, const DnnImage *output,
                 DnnRange rows) {
    const bool overlaps = pool->window.size[1] > 3 * pool->window.stride[1];
    for (int y = rows.from; y < rows.to; y++) {
        const Taps down = taps_of(pool, 0, y, input->height);
        float *to = dnn_image_row(output, y);
        if (overlaps && pool->kind == DNN_POOL_MAX && input->width <= MAX_POOLED_WIDTH) {
            pool_row_in_two_passes(pool, input, down, output, to);
            continue;
        }
        for (int x = 0; x < output->width; x++, to += output->pitch) {
            const Taps across = taps_of(pool, 1, x, input->width);
            if (pool->kind == DNN_POOL_MAX)
                pool_pixel(pool, input, down, across, to, true);
            else
                pool_pixel(pool, input, down, across, to, false);
        }
    }
}

typedef struct {
    ptrdiff_t low, high;
    float share; /* of `high` */
} Neighbors;

INLINE Neighbors neighbors_of(const DnnResize *resize, int axis, int index, int length) {
    const int divisor = resize->divisor[axis];
    const int position = dnn_max(0, index * resize->step[axis] + resize->start[axis]);
    const int low = position / divisor;
    if (low >= length - 1)
        return (Neighbors){length - 1, length - 1, 0};
    return (Neighbors){low, low + 1, (float)(position % divisor) / (float)divisor};
}

INLINE Vec mix_columns(const float *row, ptrdiff_t pitch, Neighbors x, int lanes) {
    return vec_mix(vec_load_n(row + x.low * pitch, lanes), vec_load_n(row + x.high * pitch, lanes),
                   vec_set(x.share));
}

void LEVEL(resize)(const DnnResize *resize, const DnnImage *input, const DnnImage *output,
                   DnnRange rows) {
    const ptrdiff_t pitch = input->pitch;
    const int channels = input->channels;
    for (int y = rows.from; y < rows.to; y++) {
        const Neighbors down = neighbors_of(resize, 0, y, input->height);
        const float *upper = dnn_image_row(input, (int)down.low);
        const float *lower = dnn_image_row(input, (int)down.high);
        float *to = dnn_image_row(output, y);
        for (int x = 0; x < output->width; x++, to += output->pitch) {
            const Neighbors across = neighbors_of(resize, 1, x, input->width);
            for (int c = 0; c < channels; c += LANES) {
                const int lanes = lanes_at(c, channels);
                Vec value = resize->linear ? vec_mix(mix_columns(upper + c, pitch, across, lanes),
                                                     mix_columns(lower + c, pitch, across, lanes),
                                                     vec_set(down.share))
                                           : vec_load_n(upper + across.low * pitch + c, lanes);
                vec_store_n(to + c, value, lanes);
            }
        }
    }
}
