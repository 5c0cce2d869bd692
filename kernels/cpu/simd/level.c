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
    .softmax = LEVEL(softmax),
    .sample = LEVEL(sample),
};
