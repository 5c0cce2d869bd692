/* An area of a frame, cut into cells. A group walks over its samples in rows of LANES, so that
 * neighbours touch neighbouring bytes. */

#include "driver/tensor.cl"
#include "frames/picture.cl"

#define LANES (GROUP < 32 ? GROUP : 32)
#define ROWS (GROUP / LANES)

/* One component's samples that serve an area. */
typedef struct {
    int2 first, count, cells;
} Grid;

/* The area is (x, y, width, height). */
INLINE Grid cut_area(int4 area, int2 corner, Component c, int2 cells) {
    int2 shift = (int2)(c.shift_x, c.shift_y);
    Grid grid;
    grid.first = (corner + area.xy) >> shift;
    grid.count = ((corner + area.xy + area.zw - 1) >> shift) - grid.first + 1;
    grid.cells = cells;
    return grid;
}

/* For a whole group, with a place in `sums` for each work-item. A cell past the grid's gives 0. */
INLINE ushort mean_of_cell(__global const uchar *pixels, Depth depth, Component c, Grid grid,
                           int2 cell, __local ulong *sums) {
    int item = get_local_id(0);
    int2 low = grid.first + cell * grid.count / grid.cells;
    int2 high = max(grid.first + (cell + 1) * grid.count / grid.cells, low + 1);
    if (cell.x >= grid.cells.x || cell.y >= grid.cells.y)
        high = low;
    ulong sum = 0;
    for (int y = low.y + item / LANES; y < high.y; y += ROWS)
        for (int x = low.x + item % LANES; x < high.x; x += LANES)
            sum += load_sample(pixels + (c.offset + y * c.stride + x * c.step), depth);
    sums[item] = sum;
    for (int rest = GROUP / 2; rest > 0; rest /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item < rest)
            sums[item] += sums[item + rest];
    }
    uint count = max((high.x - low.x) * (high.y - low.y), 1);
    return (sums[0] + count / 2) / count;
}
