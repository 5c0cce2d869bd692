#include "src/model/decoders/anchors.h"

#include <math.h>

#include "src/model/decoders/geometry.h"

/* Returns whether the grid's anchors have sizes. */
static bool read_grid(DnnGrid *grid, DnnKeys *keys) {
    dnn_keys_require(keys, "stride");
    grid->stride = dnn_keys_int(keys, "stride", 1, 1, DNN_MAX_FRAME_SIDE);
    int n_widths = dnn_keys_floats(keys, "widths", grid->widths, 1, DNN_MAX_PER_CELL);
    int n_heights = dnn_keys_floats(keys, "heights", grid->heights, 1, DNN_MAX_PER_CELL);
    grid->per_cell = dnn_keys_int(keys, "per-cell", MAX(n_widths, 1), 1, DNN_MAX_PER_CELL);
    if (n_widths && grid->per_cell != n_widths)
        dnn_keys_fail(keys, "per-cell", "is %d, but \"widths\" has %d", grid->per_cell, n_widths);
    if (n_heights && n_heights != n_widths)
        dnn_keys_fail(keys, "heights", "has %d, but \"widths\" has %d", n_heights, n_widths);
    for (int i = n_heights; i < n_widths; i++)
        grid->heights[i] = grid->widths[i];
    return n_widths > 0;
}

void dnn_anchors_read(DnnAnchors *anchors, DnnKeys *keys) {
    static const char *const spacings[] = {"even", "stride", NULL};
    anchors->n_grids = dnn_keys_count(keys, "anchors", DNN_MAX_GRIDS);
    for (int i = 0; i < anchors->n_grids; i++) {
        bool sized = read_grid(&anchors->grids[i], dnn_keys_element(keys, "anchors", i));
        if (i > 0 && sized != anchors->sized)
            dnn_keys_fail(keys, "anchors", "has \"widths\" in some grids; expected all or none");
        anchors->sized = sized;
    }
    anchors->by_stride = dnn_keys_choice(keys, "anchor-spacing", spacings, 0);
    anchors->clipped = dnn_keys_bool(keys, "clip-anchors", false);
}

void dnn_anchors_read_strides(DnnAnchors *anchors, DnnKeys *keys) {
    int strides[DNN_MAX_GRIDS] = {8, 16, 32};
    int count = dnn_keys_ints(keys, "strides", strides, 1, DNN_MAX_GRIDS, 1, DNN_MAX_FRAME_SIDE);
    *anchors = (DnnAnchors){.n_grids = count ? count : 3, .by_stride = true};
    for (int i = 0; i < anchors->n_grids; i++) {
        float side = (float)strides[i];
        anchors->grids[i] =
            (DnnGrid){.stride = strides[i], .per_cell = 1, .widths = {side}, .heights = {side}};
    }
}

static int cells_across(int side, int stride) {
    return (side + stride - 1) / stride;
}

size_t dnn_anchors_bind(DnnAnchors *anchors, const DnnDecoder *decoder) {
    size_t count = 0;
    anchors->width = decoder->width;
    anchors->height = decoder->height;
    for (DnnGrid *grid = anchors->grids; grid < anchors->grids + anchors->n_grids; grid++) {
        grid->columns = cells_across(decoder->width, grid->stride);
        grid->rows = cells_across(decoder->height, grid->stride);
        count += dnn_grid_count(grid);
    }
    return count;
}

size_t dnn_grid_count(const DnnGrid *grid) {
    return (size_t)grid->columns * grid->rows * grid->per_cell;
}

DnnAnchor dnn_anchors_find(const DnnAnchors *anchors, size_t index) {
    const DnnGrid *grid = anchors->grids;
    while (index >= dnn_grid_count(grid))
        index -= dnn_grid_count(grid++);
    int cell = (int)(index / grid->per_cell), size = (int)(index % grid->per_cell);
    int column = cell % grid->columns, row = cell / grid->columns;
    float width = (float)anchors->width, height = (float)anchors->height;
    float step_x = anchors->by_stride ? (float)grid->stride : width / (float)grid->columns;
    float step_y = anchors->by_stride ? (float)grid->stride : height / (float)grid->rows;
    DnnAnchor a = {((float)column + 0.5f) * step_x, ((float)row + 0.5f) * step_y,
                   grid->widths[size], grid->heights[size]};
    if (!anchors->clipped)
        return a;
    return (DnnAnchor){fminf(a.x, width), fminf(a.y, height), fminf(a.width, width),
                       fminf(a.height, height)};
}

int dnn_count_cells(int width, int height, int first, int last) {
    int count = 0;
    for (int stride = first; stride <= last; stride *= 2)
        count += cells_across(width, stride) * cells_across(height, stride);
    return count;
}

DnnBox dnn_cell_box(DnnAnchor cell, const float values[4]) {
    return dnn_box_decode(DNN_BOX_CXCYWH,
                          (float[]){cell.x + (values[0] - 0.5f) * cell.width,
                                    cell.y + (values[1] - 0.5f) * cell.height,
                                    expf(values[2]) * cell.width, expf(values[3]) * cell.height});
}
