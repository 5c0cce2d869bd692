#include "src/backend/opencl/tiles.h"

/* Work-items that keep one compute unit busy. */
#define GPU_ITEMS_PER_UNIT 256
#define CPU_ITEMS_PER_UNIT 64
/* A share of the input channels shorter than this costs more to combine than it saves. */
#define LEAST_STEPS_PER_PART 2

static size_t items_to_fill(const DnnClNetwork *network) {
    const DnnClDevice *device = &network->backend->context->device;
    return (size_t)device->compute_units *
           (dnn_cl_device_is_gpu(device) ? GPU_ITEMS_PER_UNIT : CPU_ITEMS_PER_UNIT);
}

static size_t count_items(const DnnClGeometry *g, int groups, DnnClTile tile) {
    return dnn_divide_up(g->pixels, tile.pixels) *
           dnn_divide_up(g->group_outputs, (size_t)tile.quads * 4) * groups * tile.split;
}

static int largest_split(const DnnClNetwork *network, const DnnClGeometry *g, int depth) {
    int split = MIN(32, network->max_group / 8);
    while (split > 1 && g->group_inputs / depth < split * LEAST_STEPS_PER_PART)
        split /= 4;
    return MAX(split, 1);
}

/* The largest block of registers that still fills the device, with a split sum if need be. The
 * choices are few on purpose: each one that a network uses is a program to build. */
DnnClTile dnn_cl_choose_tile(const DnnClNetwork *network, const DnnClGeometry *g, int groups,
                             int depth) {
    static const DnnClTile blocks[] = {
        {.pixels = 4, .quads = 2, .split = 1}, {.pixels = 4, .quads = 1, .split = 1},
        {.pixels = 4, .quads = 2, .split = 8}, {.pixels = 2, .quads = 1, .split = 1},
        {.pixels = 2, .quads = 1, .split = 8}, {.pixels = 2, .quads = 1, .split = 32},
    };
    const DnnClDevice *device = &network->backend->context->device;
    int max_split = largest_split(network, g, depth);
    DnnClTile tile = blocks[1];
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++) {
        const DnnClTile *block = &blocks[i];
        size_t local = sizeof(cl_float4) * block->pixels * block->quads * network->max_group;
        if ((block->quads > 1 && g->group_outputs % 64 != 0 && g->group_outputs < 256) ||
            block->split > max_split || (block->split > 1 && local > device->local_memory))
            continue;
        tile = *block;
        if (count_items(g, groups, tile) >= items_to_fill(network))
            break;
    }
    int group = MIN(network->max_group, tile.split > 1 ? 256 : 128);
    tile.across = MIN(g->group_outputs <= 16 || tile.split > 8 ? 4 : 8, group / tile.split);
    tile.down = group / (tile.across * tile.split);
    return tile;
}

int dnn_cl_choose_depthwise_run(const DnnClNetwork *network, const DnnClGeometry *g) {
    size_t items = (size_t)g->pixels * g->columns / 4;
    return items >= 4 * items_to_fill(network) && g->out_width >= 4 ? 4 : 1;
}
