#include "kernels/cpu/backdrop.h"

#include <stdlib.h>

#include "kernels/cpu/blur.h"
#include "kernels/cpu/picture.h"

/* Columns whose taps are worked out together, to serve all rows. */
#define STRIP 256
/* A subsampled component has up to two cells for a sample. */
#define STRIP_CELLS (2 * STRIP + 4)

static int clamp(int value, int count) {
    return value < 0 ? 0 : value < count ? value : count - 1;
}

static float weight_of_cell(const DnnBackdrop *b, int column, int row) {
    int x = (2 * column + 1) * b->cover_width / (2 * b->columns),
        y = (2 * row + 1) * b->cover_height / (2 * b->rows);
    float cover = (float)b->cover[y * b->cover_width + x] / 255;
    return cover * cover + 1e-3F;
}

static uint16_t smooth(const DnnBackdrop *b, const uint16_t *means, int column, int row) {
    float sum = 0, total = 0;
    for (int y = clamp(row - b->radius, b->rows); y <= clamp(row + b->radius, b->rows); y++) {
        for (int x = clamp(column - b->radius, b->columns);
             x <= clamp(column + b->radius, b->columns); x++) {
            float weight = weight_of_cell(b, x, y) * (float)((b->radius + 1 - abs(x - column)) *
                                                             (b->radius + 1 - abs(y - row)));
            sum += weight * (float)means[y * b->columns + x];
            total += weight;
        }
    }
    return (uint16_t)lroundf(sum / total);
}

void dnn_backdrop_measure(const DnnPicture *picture, const DnnBackdrop *backdrop, uint16_t *scratch,
                          uint16_t *grid) {
    const DnnBlurArea area = backdrop->area;
    const int columns = backdrop->columns, count = columns * backdrop->rows;
    for (int index = 0; index < picture->n_components; index++, grid += count) {
        const DnnComponent *c = &picture->components[index];
        DnnSide x = dnn_side_of(picture->left + area.x, area.width, c->shift_x, columns);
        DnnSide y = dnn_side_of(picture->top + area.y, area.height, c->shift_y, backdrop->rows);
        for (int i = 0; i < count; i++)
            scratch[i] = dnn_cell_mean(picture, c, x, y, i % columns, i / columns);
        for (int i = 0; i < count; i++)
            grid[i] = smooth(backdrop, scratch, i % columns, i / columns);
    }
}

/* Three neighbouring cells, and their shares of a sample. */
typedef struct {
    int cells[3];
    float weights[3];
} Taps;

static Taps taps_at(int sample, int count, int cells, bool is_spline) {
    float position = ((float)sample + 0.5F) * (float)cells / (float)count;
    int cell = (int)position;
    float along = position - (float)cell;
    float before = is_spline ? (1 - along) * (1 - along) / 2 : fmaxf(0.5F - along, 0);
    float after = is_spline ? along * along / 2 : fmaxf(along - 0.5F, 0);
    return (Taps){{clamp(cell - 1, cells), clamp(cell, cells), clamp(cell + 1, cells)},
                  {before, 1 - before - after, after}};
}

static inline float mix(const Taps *taps, const float *line, int first) {
    return line[taps->cells[0] - first] * taps->weights[0] +
           line[taps->cells[1] - first] * taps->weights[1] +
           line[taps->cells[2] - first] * taps->weights[2];
}

typedef struct {
    int count;
    Taps of_cover[STRIP], of_grid[STRIP];
} Strip;

/* `format` is a copy, which the stores cannot change. */
static void paint_row(DnnPicture format, uint8_t *row, ptrdiff_t step, const Strip *strip,
                      const DnnBackdrop *b, const uint16_t *grid, const Taps down[2]) {
    float cover[STRIP_CELLS] = {0}, values[STRIP_CELLS] = {0};
    const int first_cover = strip->of_cover->cells[0], first_value = strip->of_grid->cells[0];
    for (int x = first_cover; x <= strip->of_cover[strip->count - 1].cells[2]; x++) {
        const uint8_t *at = b->cover + x;
        const float column[] = {at[(ptrdiff_t)down[0].cells[0] * b->cover_width],
                                at[(ptrdiff_t)down[0].cells[1] * b->cover_width],
                                at[(ptrdiff_t)down[0].cells[2] * b->cover_width]};
        cover[x - first_cover] = (column[0] * down[0].weights[0] + column[1] * down[0].weights[1] +
                                  column[2] * down[0].weights[2]) *
                                 (1.0F / 255);
    }
    for (int x = first_value; x <= strip->of_grid[strip->count - 1].cells[2]; x++) {
        const uint16_t *at = grid + x;
        const float column[] = {at[(ptrdiff_t)down[1].cells[0] * b->columns],
                                at[(ptrdiff_t)down[1].cells[1] * b->columns],
                                at[(ptrdiff_t)down[1].cells[2] * b->columns]};
        values[x - first_value] = column[0] * down[1].weights[0] + column[1] * down[1].weights[1] +
                                  column[2] * down[1].weights[2];
    }
    for (int i = 0; i < strip->count; i++, row += step) {
        float share = mix(&strip->of_cover[i], cover, first_cover);
        if (share == 0)
            continue;
        float old = (float)dnn_load_sample(&format, row);
        /* Rounds without the call that lrintf() costs on a baseline processor. */
        dnn_store_sample(
            &format, row,
            (int)(2 * (old + (mix(&strip->of_grid[i], values, first_value) - old) * share) + 1) /
                2);
    }
}

void dnn_backdrop_paint(const DnnPicture *picture, const DnnBackdrop *backdrop,
                        const uint16_t *grid) {
    const DnnBackdrop *b = backdrop;
    for (int index = 0; index < picture->n_components;
         index++, grid += (ptrdiff_t)b->columns * b->rows) {
        const DnnComponent *c = &picture->components[index];
        DnnSide x = dnn_side_of(picture->left + b->area.x, b->area.width, c->shift_x, b->columns);
        DnnSide y = dnn_side_of(picture->top + b->area.y, b->area.height, c->shift_y, b->rows);
        for (int start = 0; start < x.count; start += STRIP) {
            Strip strip = {.count = x.count - start < STRIP ? x.count - start : STRIP};
            for (int i = 0; i < strip.count; i++) {
                strip.of_cover[i] = taps_at(start + i, x.count, b->cover_width, false);
                strip.of_grid[i] = taps_at(start + i, x.count, x.cells, !b->grid);
            }
            for (int j = 0; j < y.count; j++) {
                const Taps down[] = {taps_at(j, y.count, b->cover_height, false),
                                     taps_at(j, y.count, y.cells, !b->grid)};
                paint_row(*picture, dnn_component_sample(picture, c, x.first + start, y.first + j),
                          c->step, &strip, b, grid, down);
            }
        }
    }
}
