#include "kernels/cpu/winograd.h"

#include "kernels/cpu/simd/epilogue.h"

#define MAX_POINTS DNN_WINOGRAD_MAX_POINTS
#define MAX_OUTPUTS 6

/* A matrix of tiles by channels for each point. */
typedef struct {
    float *data;
    ptrdiff_t plane;
    int pitch;
} Planes;

/* Takes the values as a polynomial's coefficients and correlates them with x^2 - q^2, for every
 * root q but `skipped`. Each root leaves two values fewer. */
INLINE void apply_roots(Vec *values, int count, int points, int skipped) {
    UNROLL
    for (int root = 0; root < points / 2 - 1; root++) {
        if (root == skipped)
            continue;
        const float q = dnn_winograd_root(points, root);
        count -= 2;
        UNROLL
        for (int i = 0; i < points - 2; i++)
            if (i < count)
                values[i] = vec_fma(values[i], vec_set(-q * q), values[i + 2]);
    }
}

/* A point's value is the input correlated with the polynomial that vanishes at the other points. */
INLINE void to_points(const Vec *input, Vec *result, int points) {
    Vec values[MAX_POINTS];
    UNROLL
    for (int i = 0; i < points; i++)
        values[i] = input[i];
    apply_roots(values, points, points, -1);
    result[0] = values[0];
    result[points - 1] = values[1];

    UNROLL
    for (int root = 0; root < points / 2 - 1; root++) {
        const float q = dnn_winograd_root(points, root);
        UNROLL
        for (int i = 0; i < points - 2; i++)
            values[i] = input[i + 1];
        apply_roots(values, points - 2, points, root);
        result[1 + 2 * root] = vec_fma(values[0], vec_set(q), values[1]);
        result[2 + 2 * root] = vec_fma(values[0], vec_set(-q), values[1]);
    }
}

/* Output i is the sum of each point's value times the point to the power of i. */
INLINE void from_points(const Vec *input, Vec *result, int points, int outputs) {
    UNROLL
    for (int i = 0; i < outputs; i++)
        result[i] = i == 0 ? input[0] : i == outputs - 1 ? input[points - 1] : vec_zero();
    UNROLL
    for (int root = 0; root < points / 2 - 1; root++) {
        const Vec even = input[1 + 2 * root] + input[2 + 2 * root];
        const Vec odd = input[1 + 2 * root] - input[2 + 2 * root];
        float power = 1;
        UNROLL
        for (int i = 0; i < outputs; i++) {
            result[i] = vec_fma(i % 2 ? odd : even, vec_set(power), result[i]);
            power *= dnn_winograd_root(points, root);
        }
    }
}

/* (y, x) is the tile's first input pixel, which may be padding. */
INLINE void transform_input(const DnnImage *input, int y, int x, Planes to, int points) {
    for (int channel = 0; channel < input->channels; channel += LANES) {
        const int lanes = lanes_at(channel, input->channels);
        Vec rows[MAX_POINTS][MAX_POINTS];
        Vec line[MAX_POINTS];
        for (int j = 0; j < points; j++) {
            const unsigned width = (unsigned)(y + j) < (unsigned)input->height ? input->width : 0;
            const ptrdiff_t first = (ptrdiff_t)(y + j) * input->width + x;
            UNROLL
            for (int i = 0; i < points; i++)
                line[i] =
                    (unsigned)(x + i) < width
                        ? vec_load_n(input->data + (first + i) * input->pitch + channel, lanes)
                        : vec_zero();
            to_points(line, rows[j], points);
        }
        for (int i = 0; i < points; i++) {
            Vec result[MAX_POINTS];
            UNROLL
            for (int j = 0; j < points; j++)
                line[j] = rows[j][i];
            to_points(line, result, points);
            UNROLL
            for (int j = 0; j < points; j++)
                vec_store(to.data + (j * points + i) * to.plane + channel, result[j]);
        }
    }
}

/* (y, x) is the tile's first output pixel. */
INLINE void transform_output(const DnnLayer *layer, Planes from, int y, int x, DnnRange channels,
                             int points, int outputs) {
    const int height = dnn_min(outputs, layer->output.height - y);
    const int width = dnn_min(outputs, layer->output.width - x);
    const Place corner = place_after(layer, place_of_row(layer, y), x);
    for (int channel = channels.from; channel < channels.to; channel += LANES) {
        const float *products = from.data + (channel - channels.from);
        Vec rows[MAX_OUTPUTS][MAX_POINTS];
        Vec result[MAX_OUTPUTS];
        for (int i = 0; i < points; i++) {
            Vec line[MAX_POINTS];
            UNROLL
            for (int j = 0; j < points; j++)
                line[j] = vec_load(products + (j * points + i) * from.plane);
            from_points(line, result, points, outputs);
            UNROLL
            for (int j = 0; j < outputs; j++)
                rows[j][i] = result[j];
        }
        for (int j = 0; j < height; j++) {
            from_points(rows[j], result, points, outputs);
            UNROLL
            for (int i = 0; i < outputs; i++)
                result[i] += vec_load(layer->bias + channel);
            finish(layer, result, outputs, 1, width,
                   place_after(layer, corner, (ptrdiff_t)j * layer->output.width), channel);
        }
    }
}

/* At each point, a pointwise convolution of the tiles with one panel. */
static void multiply(const DnnLayer *layer, int points, int tiles, DnnRange channels, Planes inputs,
                     Planes products) {
    const int depth = layer->input.channels;
    const int width = dnn_round_up(channels.to - channels.from, LANES);
    DnnLayer product = {
        .input = {inputs.data, 1, tiles, depth, inputs.pitch, .held = 1},
        .output = {products.data, 1, tiles, width, products.pitch, .held = 1},
        .conv.window = {.size = {1, 1}, .stride = {1, 1}, .dilation = {1, 1}},
        .panel = width,
        .weights = layer->weights + (ptrdiff_t)channels.from * points * points * depth,
        .bias = layer->zeros,
        .slopes = layer->zeros,
        .zeros = layer->zeros,
    };
    for (int point = 0; point < points * points; point++) {
        LEVEL(convolve)(&product, (DnnRange){0, tiles}, (DnnRange){0, width});
        product.input.data += inputs.plane;
        product.output.data += products.plane;
        product.weights += (ptrdiff_t)depth * width;
    }
}

INLINE Planes planes_in(float *data, int tiles, int channels) {
    return (Planes){data, (ptrdiff_t)dnn_winograd_plane(tiles, channels),
                    dnn_round_up(channels, LANES)};
}

INLINE Planes from_tile(Planes planes, int tile) {
    planes.data += (ptrdiff_t)tile * planes.pitch;
    return planes;
}

INLINE void run(const DnnLayer *layer, DnnRange tiles, DnnRange channels, float *scratch,
                int points, int outputs) {
    const int *padding = layer->conv.window.pad_before;
    const int across = dnn_divide_up(layer->output.width, outputs);
    const int count = tiles.to - tiles.from;
    const Planes inputs = planes_in(scratch, count, layer->input.channels);
    const Planes products =
        planes_in(scratch + inputs.plane * points * points, count, layer->panel);

    for (int tile = tiles.from; tile < tiles.to; tile++)
        transform_input(&layer->input, tile / across * outputs - padding[0],
                        tile % across * outputs - padding[1], from_tile(inputs, tile - tiles.from),
                        points);
    for (int channel = channels.from; channel < channels.to; channel += layer->panel) {
        const DnnRange panel = {channel, dnn_min(channel + layer->panel, channels.to)};
        multiply(layer, points, count, panel, inputs, products);
        for (int tile = tiles.from; tile < tiles.to; tile++)
            transform_output(layer, from_tile(products, tile - tiles.from), tile / across * outputs,
                             tile % across * outputs, panel, points, outputs);
    }
}

void LEVEL(winograd)(const DnnLayer *layer, int points, DnnRange tiles, DnnRange channels,
                     float *scratch) {
    const int outputs = dnn_winograd_outputs(points, layer->conv.window.size[0]);
    if (points == 4)
        run(layer, tiles, channels, scratch, 4, 2);
    else if (points == 6)
        run(layer, tiles, channels, scratch, 6, 4);
    else if (points == 10)
        run(layer, tiles, channels, scratch, 10, 4);
    else if (outputs == 4)
        run(layer, tiles, channels, scratch, 8, 4);
    else
        run(layer, tiles, channels, scratch, 8, 6);
}
