#include "kernels/cpu/blur.h"

#include "kernels/cpu/picture.h"

/* Columns whose weights are worked out together, to serve all rows. */
#define STRIP 256

/* The share of each cell of a side in one sample, in 256ths. */
typedef struct {
    uint16_t of[DNN_BLUR_MAX_CELLS];
} Weights;

static DnnSide side_of(int start, int pixels, int shift) {
    int cells = pixels / DNN_BLUR_MIN_CELL;
    return dnn_side_of(start, pixels, shift,
                       cells < 1                    ? 1
                       : cells > DNN_BLUR_MAX_CELLS ? DNN_BLUR_MAX_CELLS
                                                    : cells);
}

static DnnSide cell_of(DnnSide side, int cell) {
    int from = cell * side.count / side.cells;
    int count = (cell + 1) * side.count / side.cells - from;
    return (DnnSide){side.first + from, count > 0 ? count : 1, 1};
}

uint16_t dnn_cell_mean(const DnnPicture *picture, const DnnComponent *c, DnnSide x, DnnSide y,
                       int column, int line) {
    x = cell_of(x, column);
    y = cell_of(y, line);
    uint64_t sum = 0;
    for (int j = 0; j < y.count; j++) {
        const uint8_t *row = dnn_component_sample(picture, c, x.first, y.first + j);
        for (ptrdiff_t i = 0; i < x.count; i++)
            sum += dnn_load_sample(picture, row + i * c->step);
    }
    uint32_t count = (uint32_t)x.count * y.count;
    return (uint16_t)((sum + count / 2) / count);
}

void dnn_reference_blur_measure(const DnnPicture *picture, DnnBlurArea area, DnnBlurMeans *means) {
    *means = (DnnBlurMeans){0};
    for (int index = 0; index < picture->n_components; index++) {
        const DnnComponent *c = &picture->components[index];
        DnnSide x = side_of(picture->left + area.x, area.width, c->shift_x);
        DnnSide y = side_of(picture->top + area.y, area.height, c->shift_y);
        for (int row = 0; row < y.cells; row++)
            for (int column = 0; column < x.cells; column++)
                means->cells[index][row][column] = dnn_cell_mean(picture, c, x, y, column, row);
    }
}

static Weights weights_at(DnnSide side, int sample) {
    int position = (2 * sample + 1) * side.cells * 128 / side.count;
    int cell = position >> 8;
    int along = position & 255;
    int before = (256 - along) * (256 - along) >> 9;
    int after = along * along >> 9;
    Weights weights = {0};
    weights.of[cell > 0 ? cell - 1 : cell] += before;
    weights.of[cell] += 256 - before - after;
    weights.of[cell + 1 < side.cells ? cell + 1 : cell] += after;
    return weights;
}

/* `format` is a copy, which the stores cannot change. */
static void paint_row(DnnPicture format, uint8_t *row, ptrdiff_t step, int count,
                      const Weights *across, Weights down,
                      const uint16_t cells[DNN_BLUR_MAX_CELLS][DNN_BLUR_MAX_CELLS]) {
    uint32_t columns[DNN_BLUR_MAX_CELLS] = {0};
    for (int j = 0; j < DNN_BLUR_MAX_CELLS; j++)
        for (int k = 0; k < DNN_BLUR_MAX_CELLS; k++)
            columns[k] += down.of[j] * cells[j][k];
    for (int i = 0; i < count; i++) {
        uint32_t sum = 1 << 15;
        for (int k = 0; k < DNN_BLUR_MAX_CELLS; k++)
            sum += across[i].of[k] * columns[k];
        dnn_store_sample(&format, row + i * step, (int)(sum >> 16));
    }
}

void dnn_reference_blur_paint(const DnnPicture *picture, DnnBlurArea area,
                              const DnnBlurMeans *means) {
    for (int index = 0; index < picture->n_components; index++) {
        const DnnComponent *c = &picture->components[index];
        DnnSide x = side_of(picture->left + area.x, area.width, c->shift_x);
        DnnSide y = side_of(picture->top + area.y, area.height, c->shift_y);
        for (int start = 0; start < x.count; start += STRIP) {
            int count = x.count - start < STRIP ? x.count - start : STRIP;
            Weights across[STRIP];
            for (int i = 0; i < count; i++)
                across[i] = weights_at(x, start + i);
            for (int j = 0; j < y.count; j++)
                paint_row(*picture, dnn_component_sample(picture, c, x.first + start, y.first + j),
                          c->step, count, across, weights_at(y, j), means->cells[index]);
        }
    }
}
