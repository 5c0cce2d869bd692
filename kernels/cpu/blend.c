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

/* Sums the blue, green, red and alpha of a part of the patch; false if all are zero. */
static bool sum_pixels(const DnnPatch *patch, Area placed, Area part, int sums[4]) {
    uint32_t any = 0;
    for (int64_t y = part.y.from; y < part.y.to; y++)
        for (int64_t x = part.x.from; x < part.x.to; x++) {
            uint32_t pixel = patch->pixels[(y - placed.y.from) * patch->width + x - placed.x.from];
            any |= pixel;
            for (int c = 0; c < 4; c++)
                sums[c] += (int)(pixel >> (8 * c) & 0xFF);
        }
    return any != 0;
}

static uint8_t blended(uint8_t old, const float from_rgb[4], const int sums[4], Area served) {
    float pixels = (float)((served.x.to - served.x.from) * (served.y.to - served.y.from));
    float color =
        from_rgb[0] * (float)sums[2] + from_rgb[1] * (float)sums[1] + from_rgb[2] * (float)sums[0];
    float alpha = (float)sums[3] * (1.0F / 255);
    float value = (float)old + (color + (from_rgb[3] - (float)old) * alpha) / pixels;
    /* Rounds without the call that lrintf() costs on a baseline processor. */
    return value <= 0 ? 0 : value >= 255 ? 255 : (uint8_t)((int)(2 * value + 1) / 2);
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
        for (int64_t j = drawn.y.from >> c->shift_y; j << c->shift_y < drawn.y.to; j++)
            for (int64_t i = drawn.x.from >> c->shift_x; i << c->shift_x < drawn.x.to; i++) {
                Area cell = {span_at(i << c->shift_x, 1 << c->shift_x),
                             span_at(j << c->shift_y, 1 << c->shift_y)};
                int sums[4] = {0};
                if (!sum_pixels(patch, placed, overlap(cell, drawn), sums))
                    continue;
                uint8_t *sample = dnn_component_sample(picture, c, (int)i, (int)j);
                *sample = blended(*sample, picture->from_rgb[index], sums, overlap(cell, visible));
            }
    }
}
