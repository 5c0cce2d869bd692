/* Direct convolution, for any arithmetic. A tile of pixels by output channels stays in registers
 * while each word of the input is broadcast against a panel of weights. Every pixel of a tile has
 * its own pointer, which points at zeros in the padding, so the input is never copied.
 *
 * A word is a float, two bf16 or four bytes, and is addressed as a float. The file that includes
 * this gives the epilogue's Place, place_of_row() and place_after(), and:
 *
 *   Sum, Inputs, Weights         vectors: of sums, of one word in every lane, of a word each
 *   first_sum(layer, channel), broadcast(word), load_weights(words)
 *   multiply_add(inputs, weights, sum)
 *   finish_tile(layer, sums, pixels, vectors, count, place, channel)
 *   PIXELS_FOR(vectors)          the pixels in a full tile
 *   HAS_BLOCKS                   the weights are those of word-weights.h, and not of pack.h
 *   PASSES(layer), PADDING_COUNTS    for bytes; else 1, and false */
#pragma once

#include "kernels/word-weights.h"

#define MAX_PIXELS 8
#define SHORT_TILE 4

/* Where each pixel's window starts, which may be in the padding. */
typedef struct {
    ptrdiff_t offsets[MAX_PIXELS];
    int y[MAX_PIXELS], x[MAX_PIXELS];
    bool inside; /* no window touches the padding */
} Tile;

typedef struct {
    const float *weights;
    ptrdiff_t block_words; /* from one block of weights to the next */
    int channel;
    /* The next panel is prefetched at a pace that ends with this one's last tile. Large layers
     * would otherwise take turns at waiting for memory and computing. */
    const char *ahead;
    ptrdiff_t ahead_step;
} Panel;

typedef struct {
    int y, x;
} Cursor;

/* Pixels past `count` repeat the last one, here and below. */
INLINE void locate_windows(Tile *tile, const DnnLayer *layer, Cursor *at, int count, int pixels) {
    const DnnImage *input = &layer->input;
    const DnnWindow *window = &layer->conv.window;
    const int last_y = input->height - 1 - (window->size[0] - 1) * window->dilation[0];
    const int last_x = input->width - 1 - (window->size[1] - 1) * window->dilation[1];
    int margins = 0; /* negative if any is */
    int y = 0;
    int x = 0;
    UNROLL
    for (int p = 0; p < pixels; p++) {
        if (p < count) {
            y = at->y * window->stride[0] - window->pad_before[0];
            x = at->x * window->stride[1] - window->pad_before[1];
            margins |= y | x | (last_y - y) | (last_x - x);
            if (++at->x == layer->output.width)
                *at = (Cursor){at->y + 1, 0};
        }
        tile->y[p] = y;
        tile->x[p] = x;
        tile->offsets[p] = ((ptrdiff_t)y * input->width + x) * input->pitch;
    }
    tile->inside = margins >= 0;
}

/* False if every pixel's tap is padding. */
INLINE bool point_at_tap(const float **inputs, const DnnLayer *layer, const Tile *tile, int dy,
                         int dx, int pixels) {
    const DnnImage *input = &layer->input;
    const ptrdiff_t tap = ((ptrdiff_t)dy * input->width + dx) * input->pitch;
    if (tile->inside) {
        UNROLL
        for (int p = 0; p < pixels; p++)
            inputs[p] = input->data + (tile->offsets[p] + tap);
        return true;
    }
    bool any = false;
    UNROLL
    for (int p = 0; p < pixels; p++) {
        bool inside = (unsigned)(tile->y[p] + dy) < (unsigned)input->height &&
                      (unsigned)(tile->x[p] + dx) < (unsigned)input->width;
        inputs[p] = inside ? input->data + (tile->offsets[p] + tap) : layer->zeros;
        any |= inside;
    }
    return any;
}

/* The weights of one word of the sums. */
INLINE ptrdiff_t step_words(int vectors) {
    return HAS_BLOCKS ? DNN_BLOCK_OUTPUTS : vectors * LANES;
}

INLINE const float *vector_of(const Panel *panel, int vector) {
    const int channel = vector * LANES;
    return panel->weights + (HAS_BLOCKS ? channel / DNN_BLOCK_OUTPUTS * panel->block_words +
                                              channel % DNN_BLOCK_OUTPUTS
                                        : channel);
}

/* The inner loop of every dense convolution. Moves the panel past the weights that it used. */
INLINE void multiply(Sum *sums, const float *const *inputs, ptrdiff_t depth, Panel *panel,
                     int pixels, int vectors) {
    /* Counting up to zero needs no register for the limit, and x86 has none to spare here. */
    const float *ends[MAX_PIXELS];
    UNROLL
    for (int p = 0; p < pixels; p++)
        ends[p] = inputs[p] + depth;
    ptrdiff_t k = -depth;
    do {
        Weights weights[PANEL_VECTORS];
        UNROLL
        for (int v = 0; v < vectors; v++)
            weights[v] = load_weights(vector_of(panel, v));
        UNROLL
        for (int p = 0; p < pixels; p++) {
            Inputs value = broadcast(&ends[p][k]);
            /* A tile of one vector has no spills to prevent, and this would split its loads. */
            if (vectors > 1)
                KEEP_IN_REGISTER(ends[p]);
            UNROLL
            for (int v = 0; v < vectors; v++)
                sums[p * vectors + v] = multiply_add(value, weights[v], sums[p * vectors + v]);
        }
        panel->weights += step_words(vectors);
        __builtin_prefetch(panel->ahead, 0, 2);
        panel->ahead += panel->ahead_step;
        KEEP_IN_REGISTER(panel->ahead_step);
    } while (++k);
}

INLINE void sum_windows(Sum *sums, const DnnLayer *layer, const Tile *tile, Panel *panel,
                        int pixels, int vectors) {
    const DnnImage *input = &layer->input;
    const DnnWindow *window = &layer->conv.window;
    /* Where a window's row is one run of memory, a stem's three channels make a long loop. */
    const bool whole_rows =
        tile->inside && window->dilation[1] == 1 && input->pitch == input->channels;
    const int taps = whole_rows ? window->size[1] : 1;
    int i = 0;
    int j = 0;
    do {
        const float *inputs[MAX_PIXELS];
        const ptrdiff_t depth = (ptrdiff_t)taps * input->channels;
        if (point_at_tap(inputs, layer, tile, j * window->dilation[0], i * window->dilation[1],
                         pixels) ||
            PADDING_COUNTS)
            multiply(sums, inputs, depth, panel, pixels, vectors);
        else
            panel->weights += depth * step_words(vectors);
        i += taps;
        if (i == window->size[1]) {
            i = 0;
            j++;
        }
    } while (j < window->size[0]);
}

INLINE void sum_points(Sum *sums, const DnnImage *input, int first, int count, Panel *panel,
                       int pixels, int vectors) {
    const float *inputs[MAX_PIXELS];
    const float *values =
        input->data + (ptrdiff_t)(first - input->top * input->width) * input->pitch;
    UNROLL
    for (int p = 0; p < pixels; p++) {
        inputs[p] = values;
        values += p + 1 < count ? input->pitch : 0;
    }
    multiply(sums, inputs, input->channels, panel, pixels, vectors);
}

/* Only a short tile may be partly filled, which spares the others every test for that. */
INLINE void run_tiles(const DnnLayer *layer, Panel *shared, DnnRange range, int pixels,
                      int vectors) {
    const bool pointwise = dnn_window_is_pointwise(&layer->conv.window);
    Cursor cursor = {range.from / layer->output.width, range.from % layer->output.width};
    Place place = place_after(layer, place_of_row(layer, cursor.y), cursor.x);
    Panel panel = *shared;
    for (int first = range.from; first < range.to; first += pixels) {
        const int count = pixels == SHORT_TILE ? dnn_min(pixels, range.to - first) : pixels;
        Sum sums[MAX_PIXELS * PANEL_VECTORS];
        UNROLL
        for (int i = 0; i < pixels * vectors; i++)
            sums[i] = first_sum(layer, panel.channel + i % vectors * LANES);

        panel.weights = shared->weights;
        int passes = PASSES(layer);
        if (pointwise) {
            do
                sum_points(sums, &layer->input, first, count, &panel, pixels, vectors);
            while (--passes);
        } else {
            Tile tile;
            locate_windows(&tile, layer, &cursor, count, pixels);
            do
                sum_windows(sums, layer, &tile, &panel, pixels, vectors);
            while (--passes);
        }
        finish_tile(layer, sums, pixels, vectors, count, place, panel.channel);
        place = place_after(layer, place, count);
    }
    shared->ahead = panel.ahead;
}

typedef void TileRunner(const DnnLayer *layer, Panel *panel, DnnRange range);

/* Shorter tiles finish a range without computing many pixels twice. */
typedef struct {
    int pixels;
    TileRunner *full, *shortened, *single;
} TileShapes;

#define DEFINE_RUNNER(name, pixels, vectors)                                                       \
    static void name(const DnnLayer *layer, Panel *panel, DnnRange range) {                        \
        run_tiles(layer, panel, range, pixels, vectors);                                           \
    }
#define DEFINE_SHAPES(vectors)                                                                     \
    DEFINE_RUNNER(full_##vectors, PIXELS_FOR(vectors), vectors)                                    \
    DEFINE_RUNNER(shortened_##vectors, SHORT_TILE, vectors)                                        \
    DEFINE_RUNNER(single_##vectors, 1, vectors)                                                    \
    static const TileShapes shapes_##vectors = {PIXELS_FOR(vectors), full_##vectors,               \
                                                shortened_##vectors, single_##vectors}

DEFINE_SHAPES(1);
DEFINE_SHAPES(2);
#if PANEL_VECTORS == 4
DEFINE_SHAPES(3);
DEFINE_SHAPES(4);
static const TileShapes *const shapes[] = {&shapes_1, &shapes_2, &shapes_3, &shapes_4};
#else
static const TileShapes *const shapes[] = {&shapes_1, &shapes_2};
#endif

static void run_panel(const DnnLayer *layer, DnnRange pixels, int channel) {
    const DnnWindow *window = &layer->conv.window;
    const ptrdiff_t depth =
        (ptrdiff_t)window->size[0] * window->size[1] * layer->input.channels * PASSES(layer);
    const int vectors =
        dnn_divide_up(dnn_min(layer->panel, layer->output.channels - channel), LANES);
    const TileShapes *shape = shapes[vectors - 1];
    const int count = pixels.to - pixels.from;

    Panel panel = {.weights =
                       layer->weights + (HAS_BLOCKS ? (ptrdiff_t)dnn_word_index(channel, 0, depth)
                                                    : channel * depth),
                   .block_words = depth * DNN_BLOCK_OUTPUTS,
                   .channel = channel};
    panel.ahead = (const char *)(panel.weights + depth * vectors * LANES);
    panel.ahead_step =
        dnn_divide_up(vectors * (int)sizeof(Vec), dnn_divide_up(count, shape->pixels));

    const int full_end = pixels.to - count % shape->pixels;
    const int short_end = pixels.to - ((pixels.to - full_end) % SHORT_TILE == 1);
    if (pixels.from < full_end)
        shape->full(layer, &panel, (DnnRange){pixels.from, full_end});
    if (full_end < short_end)
        shape->shortened(layer, &panel, (DnnRange){full_end, short_end});
    if (short_end < pixels.to)
        shape->single(layer, &panel, (DnnRange){short_end, pixels.to});
}

INLINE void convolve(const DnnLayer *layer, DnnRange pixels, DnnRange channels) {
    if (pixels.from >= pixels.to)
        return;
    for (int channel = channels.from; channel < channels.to; channel += layer->panel)
        run_panel(layer, pixels, channel);
}
