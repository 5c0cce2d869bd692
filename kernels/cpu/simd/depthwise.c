/* Depthwise convolution, a vector of channels at a time. A tile of output pixels stays in
 * registers, and each input pixel is loaded once for all the windows of the tile that hold it.
 * Padding is skipped, by branches that go the same way for every vector of the tile. */
#include "kernels/cpu/simd/elements.h"

#define WIDE 8
#define NARROW 6
#define MAX_SIZE 7
#define MAX_STRIDE 2
#define MAX_INPUT_ROWS ((DEPTHWISE_ROWS - 1) * MAX_STRIDE + MAX_SIZE)

/* The output rows that are computed together. */
typedef struct {
    int count;
    Place places[DEPTHWISE_ROWS];
    const Element *inputs[MAX_INPUT_ROWS]; /* NULL for a row that is padding or not needed */
} Band;

/* The input columns under a tile. */
typedef struct {
    ptrdiff_t offset; /* of the first, which may be padding */
    unsigned present; /* a bit for each that is not */
} Columns;

typedef struct {
    int size, stride, pixels;
    bool whole; /* the channels fill their vectors */
} Shape;

INLINE Columns columns_under(const DnnLayer *layer, int x, Shape shape) {
    const int first = x * shape.stride - layer->conv.window.pad_before[1];
    const int span = (shape.pixels - 1) * shape.stride + shape.size;
    const int from = dnn_min(span, dnn_max(0, -first));
    const int to = dnn_max(from, dnn_min(span, layer->input.width - first));
    return (Columns){(ptrdiff_t)first * layer->input.pitch, (1U << to) - (1U << from)};
}

/* Adds input column `column` to the windows of one output row that hold it. */
INLINE void spread(Vec *sums, Vec value, const Vec *weights, int column, Shape shape) {
    UNROLL
    for (int i = 0; i < shape.size; i++) {
        const int p = (column - i) / shape.stride;
        if (column >= i && (column - i) % shape.stride == 0 && p < shape.pixels)
            sums[p] = vec_fma(value, weights[i], sums[p]);
    }
}

/* Adds the band's input row `row` to the output rows whose windows hold it. */
INLINE void add_row(Vec sums[][WIDE], const Element *input, ptrdiff_t pitch, IntVec zero,
                    Columns columns, const float *weights, int lanes, int row, Shape shape) {
    Vec taps[DEPTHWISE_ROWS][MAX_SIZE];
    bool holds[DEPTHWISE_ROWS];
    UNROLL
    for (int r = 0; r < DEPTHWISE_ROWS; r++) {
        const int j = row - r * shape.stride;
        holds[r] = j >= 0 && j < shape.size;
        UNROLL
        for (int i = 0; i < shape.size; i++)
            taps[r][i] = holds[r] ? vec_load(&weights[(j * shape.size + i) * LANES]) : vec_zero();
    }
    input += columns.offset;
    UNROLL
    for (int column = 0; column < (shape.pixels - 1) * shape.stride + shape.size; column++) {
        if (__builtin_expect(columns.present >> column & 1, 1)) {
            const Vec value = load_elements(input, shape.whole ? LANES : lanes, zero);
            UNROLL
            for (int r = 0; r < DEPTHWISE_ROWS; r++)
                if (holds[r])
                    spread(sums[r], value, taps[r], column, shape);
        }
        input += pitch;
        /* Keeps this one addition, and the test above one instruction. Left alone, the compiler
         * computes every column's offset and flag ahead of the loops and spills them. */
        KEEP_IN_REGISTER(input);
        KEEP_IN_REGISTER(columns.present);
    }
}

INLINE void run_tile(const DnnLayer *layer, const Band *band, int x, DnnRange channels,
                     Shape shape) {
    const Columns columns = columns_under(layer, x, shape);
    const int count = dnn_min(shape.pixels, layer->output.width - x);
    const ptrdiff_t pitch = layer->input.pitch;
    const IntVec zero = zero_of(&layer->input);
    for (int channel = channels.from; channel < channels.to; channel += LANES) {
        const float *weights = layer->weights + (ptrdiff_t)channel * shape.size * shape.size;
        const int lanes = lanes_at(channel, layer->output.channels);
        Vec sums[DEPTHWISE_ROWS][WIDE];
        UNROLL
        for (int r = 0; r < DEPTHWISE_ROWS; r++)
            UNROLL
        for (int p = 0; p < shape.pixels; p++)
            sums[r][p] = vec_load(layer->bias + channel);

        UNROLL
        for (int row = 0; row < (DEPTHWISE_ROWS - 1) * shape.stride + shape.size; row++)
            if (__builtin_expect(band->inputs[row] != NULL, 1))
                add_row(sums, band->inputs[row] + channel, pitch, zero, columns, weights, lanes,
                        row, shape);

        UNROLL
        for (int r = 0; r < DEPTHWISE_ROWS; r++)
            if (r < band->count)
                finish(layer, sums[r], shape.pixels, 1, count,
                       place_after(layer, band->places[r], x), channel);
    }
}

typedef void TileRunner(const DnnLayer *layer, const Band *band, int x, DnnRange channels);

typedef struct {
    TileRunner *wide, *narrow;
    TileRunner *partial; /* wide, for the channels after the last whole vector; or NULL */
} Runners;

#define DEFINE_RUNNER(name, ...)                                                                   \
    static void name(const DnnLayer *layer, const Band *band, int x, DnnRange channels) {          \
        run_tile(layer, band, x, channels, (Shape){__VA_ARGS__});                                  \
    }
#define DEFINE_RUNNERS(size, stride)                                                               \
    DEFINE_RUNNER(wide_##size##_##stride, size, stride, WIDE, true)                                \
    DEFINE_RUNNER(narrow_##size##_##stride, size, stride, NARROW, true)                            \
    DEFINE_RUNNER(partial_##size##_##stride, size, stride, WIDE, false)                            \
    static const Runners runners_##size##_##stride = {                                             \
        wide_##size##_##stride, narrow_##size##_##stride, partial_##size##_##stride}

DEFINE_RUNNERS(3, 1);
DEFINE_RUNNERS(3, 2);
DEFINE_RUNNERS(5, 1);
DEFINE_RUNNERS(5, 2);
/* Networks with this window have whole vectors of channels, and each tile of it is large code. */
DEFINE_RUNNER(wide_7_1, 7, 1, WIDE, true)
DEFINE_RUNNER(narrow_7_1, 7, 1, NARROW, true)
static const Runners runners_7_1 = {wide_7_1, narrow_7_1, NULL};

/* A dilated window is a plain one on every so many rows and columns. */
typedef struct {
    DnnLayer layer; /* as if its images had only those columns */
    int first_input, first_output;
} Phase;

static Phase phase_at(const DnnLayer *layer, int x) {
    const int dilation = layer->conv.window.dilation[1],
              left = x - layer->conv.window.pad_before[1];
    Phase phase = {*layer, (left % dilation + dilation) % dilation, x};
    DnnLayer *own = &phase.layer;
    own->conv.window.pad_before[1] = (phase.first_input - left) / dilation;
    own->input.width = dnn_divide_up(dnn_max(0, layer->input.width - phase.first_input), dilation);
    own->output.width = dnn_divide_up(layer->output.width - x, dilation);
    own->input.pitch *= dilation;
    own->output.pitch *= dilation;
    own->residual.pitch *= dilation;
    return phase;
}

/* It starts at row y, and has as many rows before `end` as a tile takes. */
static Band band_at(const DnnLayer *layer, const Phase *phase, int y, int end) {
    const DnnWindow *window = &layer->conv.window;
    const int first = y * window->stride[0] - window->pad_before[0], dilation = window->dilation[0];
    Band band = {.count = 0};
    for (; band.count < DEPTHWISE_ROWS && y < end; y += dilation)
        band.places[band.count++] = place_after(layer, place_of_row(layer, y), phase->first_output);
    for (int i = 0; i < (band.count - 1) * window->stride[0] + window->size[0]; i++) {
        const int row = first + i * dilation;
        if (row >= 0 && row < layer->input.height && phase->layer.input.width > 0)
            band.inputs[i] = element_row(&layer->input, row) +
                             (ptrdiff_t)phase->first_input * layer->input.pitch;
    }
    return band;
}

static void run_band(const DnnLayer *layer, const Runners *runners, const Band *band,
                     DnnRange channels) {
    const int width = layer->output.width;
    const DnnRange whole = {channels.from, channels.to - channels.to % LANES};
    for (int x = 0; x < width;) {
        /* Narrow tiles are taken as soon as they cover the rest with no tile more. */
        const bool narrow = dnn_divide_up(width - x, NARROW) == dnn_divide_up(width - x, WIDE);
        (narrow ? runners->narrow : runners->wide)(layer, band, x, whole);
        x += narrow ? NARROW : WIDE;
    }
    for (int x = 0; x < width && whole.to < channels.to; x += WIDE)
        runners->partial(layer, band, x, (DnnRange){whole.to, channels.to});
}

static void run_tiled(const DnnLayer *layer, const Runners *runners, DnnRange rows,
                      DnnRange channels) {
    const int dilation = layer->conv.window.dilation[0];
    for (int x = 0; x < dnn_min(dilation, layer->output.width); x++) {
        const Phase phase = phase_at(layer, x);
        for (int first = rows.from; first < dnn_min(rows.from + dilation, rows.to); first++)
            for (int y = first; y < rows.to; y += DEPTHWISE_ROWS * dilation) {
                const Band band = band_at(layer, &phase, y, rows.to);
                run_band(&phase.layer, runners, &band, channels);
            }
    }
}

/* Any window: each tap is loaded for each pixel. */
static void run_any_tile(const DnnLayer *layer, int y, int x, Place place, int channel) {
    const DnnImage *input = &layer->input;
    const DnnWindow *window = &layer->conv.window;
    const float *weights = layer->weights + (ptrdiff_t)channel * window->size[0] * window->size[1];
    const int lanes = lanes_at(channel, layer->output.channels);
    const IntVec zero = zero_of(input);
    Vec sums[WIDE];
    UNROLL
    for (int p = 0; p < WIDE; p++)
        sums[p] = vec_load(layer->bias + channel);

    for (int j = 0; j < window->size[0]; j++) {
        const int row = y * window->stride[0] - window->pad_before[0] + j * window->dilation[0];
        if (row < 0 || row >= input->height)
            continue;
        const Element *values = element_row(input, row) + channel;
        for (int i = 0; i < window->size[1]; i++) {
            const Vec weight = vec_load(weights + ((ptrdiff_t)j * window->size[1] + i) * LANES);
            ptrdiff_t column =
                x * window->stride[1] - window->pad_before[1] + i * window->dilation[1];
            UNROLL
            for (int p = 0; p < WIDE; p++) {
                if ((size_t)column < (size_t)input->width)
                    sums[p] = vec_fma(load_elements(values + column * input->pitch, lanes, zero),
                                      weight, sums[p]);
                column += window->stride[1];
            }
        }
    }
    finish(layer, sums, WIDE, 1, dnn_min(WIDE, layer->output.width - x), place, channel);
}

static void run_any(const DnnLayer *layer, DnnRange rows, DnnRange channels) {
    for (int y = rows.from; y < rows.to; y++) {
        Place row = place_of_row(layer, y);
        for (int x = 0; x < layer->output.width; x += WIDE)
            for (int channel = channels.from; channel < channels.to; channel += LANES)
                run_any_tile(layer, y, x, place_after(layer, row, x), channel);
    }
}

void FOR_ELEMENTS(depthwise)(const DnnLayer *layer, DnnRange rows, DnnRange channels) {
    static const Runners *const runners[3][2] = {
        {&runners_3_1, &runners_3_2}, {&runners_5_1, &runners_5_2}, {&runners_7_1, NULL}};
    const DnnWindow *window = &layer->conv.window;
    int tiled_end = channels.from;
    if (HAS_TILES && dnn_depthwise_is_tiled(window)) {
        const Runners *own = runners[window->size[0] / 2 - 1][window->stride[0] == 2];
        tiled_end = channels.to - (own->partial ? 0 : channels.to % LANES);
        run_tiled(layer, own, rows, (DnnRange){channels.from, tiled_end});
    }
    if (tiled_end < channels.to)
        run_any(layer, rows, (DnnRange){tiled_end, channels.to});
}
