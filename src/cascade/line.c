#include "src/cascade/line.h"

#include <math.h>

/* A piece leaves this share of its width at each end to its neighbours. */
#define MARGIN 0.125F
/* A still longer line is squeezed. */
#define MAX_PIECES 32

GArray *dnn_line_cut(DnnRegion region, const DnnFrame *frame, DnnSampling input, DnnBox *window) {
    const float width = (float)input.width, step = width * (1 - 2 * MARGIN);
    float natural = ceilf(region.width / region.height * (float)input.height);
    DnnSampling whole = input;
    whole.width = (int)fminf(fmaxf(natural, width), width + step * (MAX_PIECES - 1));
    *window = dnn_region_aim(region, DNN_FIT_HEIGHT, true, frame, &whole);
    GArray *pieces = g_array_new(FALSE, FALSE, sizeof(DnnSampling));
    for (int i = 0; i <= (int)ceilf(((float)whole.width - width) / step); i++) {
        float start = (float)i * step;
        DnnSampling piece = whole;
        for (int axis = 0; axis < 2; axis++)
            piece.transform[axis][2] += whole.transform[axis][0] * start;
        piece.width = input.width;
        piece.padding = MAX((int)(start + width) - whole.width + whole.padding, 0);
        g_array_append_val(pieces, piece);
    }
    return pieces;
}

DnnCandidates dnn_line_join(GArray *line, int piece, int n_pieces, const DnnCandidates *steps) {
    int margin = (int)lroundf(MARGIN * (float)steps->count);
    int first = piece ? margin : 0, end = steps->count - (piece == n_pieces - 1 ? 0 : margin);
    if (piece == 0)
        g_array_set_size(line, 0);
    g_array_append_vals(line, steps->records + (size_t)first * steps->width,
                        (end - first) * steps->width);
    return (DnnCandidates){(const float *)line->data, (int)line->len / steps->width, steps->width};
}
