#include "kernels/cpu/simd/simd.h"

const DnnCpuLevel LEVEL(level) = {
    .name = LEVEL_NAME,
    .lanes = LANES,
    .max_panel = PANEL_VECTORS * LANES,
    .convolve = LEVEL(convolve),
    .depthwise = LEVEL(depthwise),
    .winograd = LEVEL(winograd),
    .pool = LEVEL(pool),
    .resize = LEVEL(resize),
    .unary = LEVEL(unary),
    .binary = LEVEL(binary),
    .reduce = LEVEL(reduce),
    .reduce_rows = LEVEL(reduce_rows),
    .softmax = LEVEL(softmax),
    .softmax_columns = LEVEL(softmax_columns),
    .exponentials = LEVEL(exponentials),
    .normalize = LEVEL(normalize),
    .recur = LEVEL(recur),
    .grid_sample = LEVEL(grid_sample),
    .roi_align = LEVEL(roi_align),
    .sample = LEVEL(sample),
};
