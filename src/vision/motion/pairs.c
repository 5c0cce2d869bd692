#include "src/vision/motion/pairs.h"

#include <math.h>
#include <stdbool.h>

#include "src/vision/box.h"

#define MOST_CELLS_ACROSS 64

/* The columns, listed under each cell that they touch. */
typedef struct {
    float x, y, cells_per_x, cells_per_y;
    int across, down;
    int *starts; /* of each cell's part of `members`, and the end of the last */
    int *members;
} Grid;

typedef struct {
    int x0, y0, x1, y1; /* inclusive */
} Cells;

static int cell_at(float position, int count) {
    return position > 0 ? (int)MIN(position, (float)(count - 1)) : 0;
}

static Cells cells_of(const Grid *grid, DnnBox box) {
    return (Cells){cell_at((box.x0 - grid->x) * grid->cells_per_x, grid->across),
                   cell_at((box.y0 - grid->y) * grid->cells_per_y, grid->down),
                   cell_at((box.x1 - grid->x) * grid->cells_per_x, grid->across),
                   cell_at((box.y1 - grid->y) * grid->cells_per_y, grid->down)};
}

/* Cells are as large as the mean box, so that a box touches about four. */
static Grid lay_out(const DnnBox *boxes, int count) {
    DnnBox bounds = boxes[0];
    float width = 0;
    float height = 0;
    for (const DnnBox *box = boxes; box < boxes + count; box++) {
        bounds = (DnnBox){MIN(bounds.x0, box->x0), MIN(bounds.y0, box->y0), MAX(bounds.x1, box->x1),
                          MAX(bounds.y1, box->y1)};
        width += (box->x1 - box->x0) / (float)count;
        height += (box->y1 - box->y0) / (float)count;
    }
    float extent_x = MAX(bounds.x1 - bounds.x0, 1);
    float extent_y = MAX(bounds.y1 - bounds.y0, 1);
    int most = MIN(count, MOST_CELLS_ACROSS);
    int across = cell_at(extent_x / MAX(width, 1), most) + 1;
    int down = cell_at(extent_y / MAX(height, 1), most) + 1;
    return (Grid){
        bounds.x0, bounds.y0, (float)across / extent_x, (float)down / extent_y, across, down,
        NULL,      NULL};
}

static Grid build_grid(const DnnBox *boxes, int count) {
    Grid grid = lay_out(boxes, count);
    int n_cells = grid.across * grid.down;
    grid.starts = g_new0(int, n_cells + 1);
    for (int i = 0; i < count; i++) {
        Cells cells = cells_of(&grid, boxes[i]);
        for (int y = cells.y0; y <= cells.y1; y++)
            for (int x = cells.x0; x <= cells.x1; x++)
                grid.starts[y * grid.across + x]++;
    }
    for (int cell = 0; cell < n_cells; cell++)
        grid.starts[cell + 1] += grid.starts[cell];
    grid.members = g_new(int, grid.starts[n_cells]);
    for (int i = count - 1; i >= 0; i--) {
        Cells cells = cells_of(&grid, boxes[i]);
        for (int y = cells.y0; y <= cells.y1; y++)
            for (int x = cells.x0; x <= cells.x1; x++)
                grid.members[--grid.starts[y * grid.across + x]] = i;
    }
    return grid;
}

typedef struct {
    DnnPair pairs[DNN_MAX_PAIRS_PER_ROW];
    int count;
    int worst; /* once it is full */
} Shortlist;

static void consider(Shortlist *list, DnnPair pair) {
    if (list->count < DNN_MAX_PAIRS_PER_ROW)
        list->pairs[list->count++] = pair;
    else if (pair.gain > list->pairs[list->worst].gain)
        list->pairs[list->worst] = pair;
    else
        return;
    for (int i = 0; list->count == DNN_MAX_PAIRS_PER_ROW && i < list->count; i++)
        if (list->pairs[i].gain < list->pairs[list->worst].gain)
            list->worst = i;
}

static bool meet(DnnBox a, DnnBox b) {
    return a.x0 < b.x1 && b.x0 < a.x1 && a.y0 < b.y1 && b.y0 < a.y1;
}

void dnn_pairs_find(const DnnBox *rows, int n_rows, const DnnBox *columns, int n_columns,
                    GArray *pairs) {
    g_array_set_size(pairs, 0);
    if (!n_rows || !n_columns)
        return;
    Grid grid = build_grid(columns, n_columns);
    g_autofree int *tried_by = g_new0(int, n_columns); /* a row, counted from 1 */
    Shortlist list;
    for (int row = 0; row < n_rows; row++) {
        list.count = list.worst = 0;
        Cells cells = cells_of(&grid, rows[row]);
        for (int y = cells.y0; y <= cells.y1; y++) {
            const int *starts = grid.starts + (ptrdiff_t)y * grid.across;
            for (int i = starts[cells.x0]; i < starts[cells.x1 + 1]; i++) {
                int column = grid.members[i];
                if (tried_by[column] != row + 1 && meet(rows[row], columns[column]))
                    consider(&list,
                             (DnnPair){row, column, dnn_box_overlap(rows[row], columns[column])});
                tried_by[column] = row + 1;
            }
        }
        g_array_append_vals(pairs, list.pairs, list.count);
    }
    g_free(grid.starts);
    g_free(grid.members);
}
