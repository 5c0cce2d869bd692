/* The operators that read an image at computed points, as kernels/cpu/taps.h defines them. Pairs
 * are (x, y), and a work-item writes LANES channels. */

#include "driver/tensor.cl"

/* Pixel i's centre is at i. What lies outside the image counts as 0. */
INLINE Lanes interpolate(Tensor input, int image, int2 size, float2 position, int channel) {
    float2 corner = floor(position), share = position - corner;
    Lanes sum = 0;
    UNROLL for (int i = 0; i < 4; i++) {
        int x = (int)corner.x + i % 2, y = (int)corner.y + i / 2;
        bool inside = (uint)x < (uint)size.x && (uint)y < (uint)size.y;
        float weight = (i % 2 ? share.x : 1 - share.x) * (i / 2 ? share.y : 1 - share.y);
        int pixel = image * size.y * size.x + (inside ? y * size.x + x : 0);
        sum += (inside ? weight : 0) * load_lanes(input, pixel * input.pitch + channel);
    }
    return sum;
}

#ifdef GRID_SAMPLE
/* PADDING is a DnnGridPadding. An image has `points` of the `rows`. */
enum { GRID_ZEROS, GRID_BORDER, GRID_REFLECTION };

KERNEL grid_sample(TENSOR(output), TENSOR(input), TENSOR(grid), int rows, int2 size, int points) {
    Tensor output = OPEN(output, 0), grid = OPEN(grid, 2);
    uint index = get_global_id(0) * LANES;
    int row = index / output.channels, channel = index % output.channels;
    if (row >= rows)
        return;
    float2 span = convert_float2(size - ALIGNS_CORNERS), last = convert_float2(size - 1);
    float2 position =
        ((float2)(load1(grid, row * grid.pitch), load1(grid, row * grid.pitch + 1)) + 1) * span / 2;
    if (PADDING == GRID_REFLECTION)
        position = span - fabs(fmod(fabs(position), 2 * span) - span);
    float margin = PADDING == GRID_ZEROS ? 2 : 0;
    position = fmin(fmax(position - (ALIGNS_CORNERS ? 0 : 0.5f), -margin), last + margin);
    store_lanes(output, row * output.pitch + channel,
                interpolate(OPEN(input, 1), row / points, size, LINEAR ? position : rint(position),
                            channel));
}
#endif

#ifdef ROI_ALIGN
/* With SAMPLES 0 a cell has as many as it has pixels, up to MOST_SAMPLES along each axis. */
KERNEL roi_align(TENSOR(output), TENSOR(input), TENSOR(regions), TENSOR(images), int rows,
                 int2 size, int2 cells, int n_images, float scale) {
    Tensor output = OPEN(output, 0), regions = OPEN(regions, 2);
    uint index = get_global_id(0) * LANES;
    int row = index / output.channels, channel = index % output.channels;
    if (row >= rows)
        return;
    int region = row / cells.x / cells.y, at = region * regions.pitch;
    int image = wrap_index(load1(OPEN(images, 3), region), n_images);
    float2 start = (float2)(load1(regions, at), load1(regions, at + 1)) * scale;
    float2 extent = (float2)(load1(regions, at + 2), load1(regions, at + 3)) * scale - start;
    float2 cell = (HALF_PIXEL ? extent : fmax(extent, 1.0f)) / convert_float2(cells);
    float2 samples = SAMPLES ? (float2)SAMPLES : fmin(fmax(ceil(cell), 0.0f), (float)MOST_SAMPLES);
    float2 sides = convert_float2(size);
    start += convert_float2((int2)(row % cells.x, row / cells.x % cells.y)) * cell -
             (HALF_PIXEL ? 0.5f : 0);
    Lanes sum = 0;
    for (int j = 0; j < (int)samples.y; j++) {
        for (int i = 0; i < (int)samples.x; i++) {
            float2 position = start + ((float2)(i, j) + 0.5f) * cell / samples;
            if (all(position >= -1.0f) && all(position <= sides))
                sum += interpolate(OPEN(input, 1), image, size,
                                   clamp(position, (float2)0, sides - 1), channel);
        }
    }
    store_lanes(output, row * output.pitch + channel, sum / fmax(samples.x * samples.y, 1.0f));
}
#endif
