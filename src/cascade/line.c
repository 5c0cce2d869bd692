#include "src/cascade/line.h"

#include <math.h>

/* A piece leaves this share of its width at each end to its neighbours. */
#define MARGIN 0.125F
/* A still longer line is squeezed. */
#define MAX_PIECES 32

void dnn_line_add_crops(DnnCrop crop, DnnRegion region, GArray *crops) {
    const float width = (float)crop.sampling.width, step = width * (1 - 2 * MARGIN);
    float natural = ceilf(region.width / region.height * (float)crop.sampling.height);
    DnnSampling whole = crop.sampling;
    whole.width = (int)fminf(fmaxf(natural, width), width + step * (MAX_PIECES - 1));
    crop.window = dnn_region_aim(region, DNN_FIT_HEIGHT, true, &crop.state->upright, &whole);
    int count = 1 + (int)ceilf(((float)whole.width - width) / step);
    for (int i = 0; i < count; i++) {
        float start = (float)i * step;
        memcpy(crop.sampling.transform, whole.transform, sizeof whole.transform);
        for (int axis = 0; axis < 2; axis++)
            crop.sampling.transform[axis][2] += whole.transform[axis][0] * start;
        crop.sampling.padding = MAX((int)(start + width) - whole.width + whole.padding, 0);
        crop.piece = i;
        crop.n_pieces = count;
        g_array_append_val(crops, crop);
    }
}

bool dnn_line_join(const DnnCrop *crop, const DnnCandidates *steps, DnnCandidates *line) {
    DnnCascadeState *state = crop->state;
    bool is_last = crop->piece == crop->n_pieces - 1;
    int margin = (int)lroundf(MARGIN * (float)steps->count);
    int first = crop->piece ? margin : 0, end = steps->count - (is_last ? 0 : margin);
    if (!state->steps)
        state->steps = g_array_new(FALSE, FALSE, sizeof(float));
    if (crop->piece == 0)
        g_array_set_size(state->steps, 0);
    g_array_append_vals(state->steps, steps->records + (size_t)first * steps->width,
                        (end - first) * steps->width);
    *line = (DnnCandidates){(const float *)state->steps->data,
                            (int)state->steps->len / steps->width, steps->width};
    return is_last;
}
