/* Pooling and resizing, a vector of channels at a time. */
#include <math.h>

#include "kernels/cpu/simd/elements.h"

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

INLINE Vec pool_taps(IntVec zero, const Element *first, int count, ptrdiff_t step, int lanes,
                     bool maximum) {
    Vec total = vec_set(maximum ? -INFINITY : 0);
    for (int i = 0; i < count; i++) {
        const Vec value = load_elements(first + i * step, lanes, zero);
        total = maximum ? vec_max(value, total) : total + value;
    }
    return total;
}

INLINE void pool_pixel(const DnnPool *pool, const DnnImage *input, const DnnImage *output,
                       Taps rows, Taps columns, Element *to, bool maximum) {
    const ptrdiff_t row_pitch = (ptrdiff_t)input->width * input->pitch;
    const ptrdiff_t down = row_pitch * pool->window.dilation[0];
    const ptrdiff_t across = (ptrdiff_t)input->pitch * pool->window.dilation[1];
    const ptrdiff_t corner =
        rows.first * row_pitch + (columns.count ? (ptrdiff_t)columns.first * input->pitch : 0);
    const IntVec zero = zero_of(input);
    const Vec neutral = vec_set(maximum ? -INFINITY : 0);
    const Vec scale = vec_set(1 / (float)dnn_max(1, rows.divisor * columns.divisor));
    for (int channel = 0; channel < input->channels; channel += LANES) {
        const int lanes = lanes_at(channel, input->channels);
        Vec total = neutral;
        for (int j = 0; j < rows.count; j++) {
            const Vec row =
                pool_taps(zero, (const Element *)input->data + (corner + j * down + channel),
                          columns.count, across, lanes, maximum);
            total = maximum ? vec_max(row, total) : total + row;
        }
        store_elements(input, output, to + channel, maximum ? total : total * scale, lanes);
    }
}

/* Windows that overlap share their columns' maxima. */
static void pool_row_in_two_passes(const DnnPool *pool, const DnnImage *input, Taps rows,
                                   const DnnImage *output, Element *to) {
    const ptrdiff_t row_pitch = (ptrdiff_t)input->width * input->pitch;
    const IntVec zero = zero_of(input);
    float columns[MAX_POOLED_WIDTH * LANES];
    for (int channel = 0; channel < input->channels; channel += LANES) {
        const int lanes = lanes_at(channel, input->channels);
        const Element *top =
            (const Element *)input->data + (rows.count ? rows.first * row_pitch : 0) + channel;
        for (ptrdiff_t x = 0; x < input->width; x++)
            vec_store(columns + x * LANES,
                      pool_taps(zero, top + x * input->pitch, rows.count,
                                row_pitch * pool->window.dilation[0], lanes, true));
        for (int x = 0; x < output->width; x++) {
            const Taps across = taps_of(pool, 1, x, input->width);
            Vec most = vec_set(-INFINITY);
            for (ptrdiff_t i = 0; i < across.count; i++)
                most = vec_max(
                    vec_load(columns + (across.first + i * pool->window.dilation[1]) * LANES),
                    most);
            store_elements(input, output, to + (ptrdiff_t)x * output->pitch + channel, most, lanes);
        }
    }
}

void FOR_ELEMENTS(pool)(const DnnPool *pool, const DnnImage *input, const DnnImage *output,
                        DnnRange rows) {
    const bool overlaps = pool->window.size[1] > 3 * pool->window.stride[1];
    for (int y = rows.from; y < rows.to; y++) {
        const Taps down = taps_of(pool, 0, y, input->height);
        Element *to = element_row(output, y);
        if (overlaps && pool->kind == DNN_POOL_MAX && input->width <= MAX_POOLED_WIDTH) {
            pool_row_in_two_passes(pool, input, down, output, to);
            continue;
        }
        for (int x = 0; x < output->width; x++, to += output->pitch) {
            const Taps across = taps_of(pool, 1, x, input->width);
            if (pool->kind == DNN_POOL_MAX)
                pool_pixel(pool, input, output, down, across, to, true);
            else
                pool_pixel(pool, input, output, down, across, to, false);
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

INLINE Vec mix_columns(const Element *row, ptrdiff_t pitch, IntVec zero, Neighbors x, int lanes) {
    return vec_mix(load_elements(row + x.low * pitch, lanes, zero),
                   load_elements(row + x.high * pitch, lanes, zero), vec_set(x.share));
}

void FOR_ELEMENTS(resize)(const DnnResize *resize, const DnnImage *input, const DnnImage *output,
                          DnnRange rows) {
    const ptrdiff_t pitch = input->pitch;
    const int channels = input->channels;
    const IntVec zero = zero_of(input);
    for (int y = rows.from; y < rows.to; y++) {
        const Neighbors down = neighbors_of(resize, 0, y, input->height);
        const Element *upper = element_row(input, (int)down.low);
        const Element *lower = element_row(input, (int)down.high);
        Element *to = element_row(output, y);
        for (int x = 0; x < output->width; x++, to += output->pitch) {
            const Neighbors across = neighbors_of(resize, 1, x, input->width);
            for (int c = 0; c < channels; c += LANES) {
                const int lanes = lanes_at(c, channels);
                Vec value = resize->linear
                                ? vec_mix(mix_columns(upper + c, pitch, zero, across, lanes),
                                          mix_columns(lower + c, pitch, zero, across, lanes),
                                          vec_set(down.share))
                                : load_elements(upper + across.low * pitch + c, lanes, zero);
                store_elements(input, output, to + c, value, lanes);
            }
        }
    }
}
