#include "kernels/cpu/picture.h"

/* Pixels from..to - 1 along one axis, counted from the plane's corner. Wide, since a patch may lie
 * anywhere. */
typedef struct {
    int64_t from, to;
} Span;

typedef struct {
    Span x, y;
} Area;

static Span span_at(int64_t from, int size) {
    return (Span){from, from + size};
}

static Span common(Span a, Span b) {
    return (Span){a.from > b.from ? a.from : b.from, a.to < b.to ? a.to : b.to};
}

static Area overlap(Area a, Area b) {
    return (Area){common(a.x, b.x), common(a.y, b.y)};
}

static const uint32_t *row_of(const DnnPatch *patch, Area placed, int64_t y) {
    return patch->pixels + (y - placed.y.from) * patch->width;
}

/* The first column of `part` with a pixel that is not clear, or else its end. Most of a patch is
 * clear. */
static int64_t first_inked(const DnnPatch *patch, Area placed, Area part) {
    for (int64_t x = part.x.from; x < part.x.to; x++) {
        uint32_t upper = row_of(patch, placed, part.y.from)[x - placed.x.from];
        uint32_t lower = row_of(patch, placed, part.y.to - 1)[x - placed.x.from];
        if (upper | lower) /* no format has more than two rows to a sample */
            return x;
    }
    return part.x.to;
}

/* Sums the blue, green, red and alpha of a part of the patch. */
static void sum_pixels(const DnnPatch *patch, Area placed, Area part, int sums[4]) {
    for (int64_t y = part.y.from; y < part.y.to; y++)
        for (int64_t x = part.x.from; x < part.x.to; x++)
            for (int c = 0; c < 4; c++)
                sums[c] += (int)(row_of(patch, placed, y)[x - placed.x.from] >> (8 * c) & 0xFF);
}

static int blended(int old, const float from_rgb[4], const int sums[4], Area served) {
    float pixels = (float)((served.x.to - served.x.from) * (served.y.to - served.y.from));
    float color =
        from_rgb[0] * (float)sums[2] + from_rgb[1] * (float)sums[1] + from_rgb[2] * (float)sums[0];
    float alpha = (float)sums[3] * (1.0F / 255);
    float value = (float)old + (color + (from_rgb[3] - (float)old) * alpha) / pixels;
    /* Rounds without the call that lrintf() costs on a baseline processor. */
    return value <= 0 ? 0 : (int)(2 * value + 1) / 2;
}

void dnn_reference_blend(const DnnPicture *picture, const DnnPatch *patch) {
    Area visible = {span_at(picture->left, picture->width), span_at(picture->top, picture->height)};
    Area placed = {span_at(visible.x.from + patch->x, patch->width),
                   span_at(visible.y.from + patch->y, patch->height)};
    Area drawn = overlap(visible, placed);
    if (drawn.x.from >= drawn.x.to || drawn.y.from >= drawn.y.to)
        return;

    for (int index = 0; index < picture->n_components; index++) {
        const DnnComponent *c = &picture->components[index];
        for (int64_t j = drawn.y.from >> c->shift_y; j << c->shift_y < drawn.y.to; j++) {
            Span rows = span_at(j << c->shift_y, 1 << c->shift_y);
            Area rest = {drawn.x, common(rows, drawn.y)};
            while ((rest.x.from = first_inked(patch, placed, rest)) < rest.x.to) {
                int64_t i = rest.x.from >> c->shift_x;
                Area cell = {span_at(i << c->shift_x, 1 << c->shift_x), rows};
                int sums[4] = {0};
                sum_pixels(patch, placed, overlap(cell, drawn), sums);
                uint8_t *sample = dnn_component_sample(picture, c, (int)i, (int)j);
                dnn_store_sample(picture, sample,
                                 blended(dnn_load_sample(picture, sample), picture->from_rgb[index],
                                         sums, overlap(cell, visible)));
                rest.x.from = cell.x.to;
            }
        }
    }
}
