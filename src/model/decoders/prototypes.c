#include "src/model/decoders/prototypes.h"

#include <math.h>

/* The outline is interpolated between logits up to this size, beyond which cells saturate. */
#define LOGIT_RANGE 12

/* With a cell to spare, which interpolation needs. */
static void cover(float from, float to, int side, int n_cells, int *first, int *count) {
    float scale = (float)n_cells / (float)side;
    *first = (int)fminf(fmaxf(floorf(from * scale) - 1, 0), (float)n_cells - 1);
    *count = (int)fminf(fmaxf(ceilf(to * scale) + 1, (float)*first + 1), (float)n_cells) - *first;
}

void dnn_prototypes_apply(const DnnDecoder *decoder, const DnnMap *map, const float *prototypes,
                          const float *weights, DnnObject *object) {
    DnnPixelBox cells;
    cover(object->box.x0, object->box.x1, decoder->width, map->width, &cells.x, &cells.width);
    cover(object->box.y0, object->box.y1, decoder->height, map->height, &cells.y, &cells.height);
    g_autoptr(DnnMask) mask = dnn_mask_new(cells.width, cells.height);
    g_autofree float *sums = g_new0(float, cells.width);
    for (int y = 0; y < cells.height; y++) {
        for (int channel = 0; channel < map->channels; channel++)
            for (int x = 0; x < cells.width; x++)
                sums[x] += weights[channel] *
                           dnn_map_at(map, prototypes, cells.x + x, cells.y + y, channel);
        for (int x = 0; x < cells.width; x++) {
            mask->cells[(size_t)y * cells.width + x] = dnn_mask_cell(sums[x] / LOGIT_RANGE);
            sums[x] = 0;
        }
    }
    dnn_object_set_mask(object, mask, dnn_map_area(map, decoder, cells));
}
