/* Blurs areas of a frame: see kernels/blur.h, whose limits come as MAX_CELLS and MIN_CELL. In both
 * kernels dimension 1 is the component and dimension 2 the area, which is (x, y, width, height). */

#include "frames/cells.cl"

INLINE Grid grid_of(int4 area, int2 corner, Component c) {
    return cut_area(area, corner, c, clamp(area.zw / MIN_CELL, (int2)1, (int2)MAX_CELLS));
}

INLINE int first_mean(void) {
    return (get_global_id(2) * 3 + get_global_id(1)) * MAX_CELLS * MAX_CELLS;
}

/* A group for each cell that an area may have. */
KERNEL measure(__global const uchar *pixels, Picture picture, __global const int4 *areas,
               __global ushort *means) {
    __local ulong sums[GROUP];
    int item = get_local_id(0);
    Component c = picture.components[get_global_id(1)];
    Grid grid = grid_of(areas[get_global_id(2)], (int2)(picture.left, picture.top), c);
    int2 cell = (int2)((int)get_group_id(0) % MAX_CELLS, (int)get_group_id(0) / MAX_CELLS);
    ushort mean = mean_of_cell(pixels, picture.depth, c, grid, cell, sums);
    if (item == 0)
        means[first_mean() + get_group_id(0)] = mean;
}

/* Three neighbouring cells of a side, and their shares of a sample in 256ths. */
typedef struct {
    int3 cells, weights;
} Taps;

INLINE Taps taps_at(int sample, int count, int cells) {
    int position = (2 * sample + 1) * cells * 128 / count;
    int along = position & 255;
    int before = (256 - along) * (256 - along) >> 9;
    int after = along * along >> 9;
    Taps taps;
    taps.cells = clamp((position >> 8) + (int3)(-1, 0, 1), (int3)0, (int3)(cells - 1));
    taps.weights = (int3)(before, 256 - before - after, after);
    return taps;
}

INLINE uint mix_row(__global const ushort *row, Taps across) {
    return row[across.cells.x] * across.weights.x + row[across.cells.y] * across.weights.y +
           row[across.cells.z] * across.weights.z;
}

INLINE bool earlier_area_has(__global const int4 *areas, int2 corner, Component c, int2 sample) {
    for (uint i = 0; i < get_global_id(2); i++) {
        Grid other = grid_of(areas[i], corner, c);
        int2 end = other.first + other.count;
        if (sample.x >= other.first.x && sample.x < end.x && sample.y >= other.first.y &&
            sample.y < end.y)
            return true;
    }
    return false;
}

/* Any number of groups take turns at an area's rows. */
KERNEL paint(__global uchar *pixels, Picture picture, __global const int4 *areas,
             __global const ushort *means) {
    int item = get_local_id(0);
    int2 corner = (int2)(picture.left, picture.top);
    Component c = picture.components[get_global_id(1)];
    Grid grid = grid_of(areas[get_global_id(2)], corner, c);
    means += first_mean();
    for (int y = get_group_id(0) * ROWS + item / LANES; y < grid.count.y;
         y += get_num_groups(0) * ROWS) {
        Taps down = taps_at(y, grid.count.y, grid.cells.y);
        for (int x = item % LANES; x < grid.count.x; x += LANES) {
            int2 sample = grid.first + (int2)(x, y);
            if (earlier_area_has(areas, corner, c, sample))
                continue;
            Taps across = taps_at(x, grid.count.x, grid.cells.x);
            uint sum = mix_row(means + down.cells.x * MAX_CELLS, across) * down.weights.x +
                       mix_row(means + down.cells.y * MAX_CELLS, across) * down.weights.y +
                       mix_row(means + down.cells.z * MAX_CELLS, across) * down.weights.z;
            store_sample(pixels + (c.offset + sample.y * c.stride + sample.x * c.step),
                         picture.depth, (sum + (1 << 15)) >> 16);
        }
    }
}
