#include "src/backend/frame.h"

#include <string.h>

#include "kernels/tone-map.h"

#define CHROMA_ZERO 128.0

typedef struct {
    double black, luma_scale, chroma_scale;
} Range;

static Range range_of(gboolean full) {
    return full ? (Range){0, 1, 1} : (Range){16, 219 / 255.0, 224 / 255.0};
}

static void set_row(float row[4], double a, double b, double c, double offset) {
    row[0] = (float)a;
    row[1] = (float)b;
    row[2] = (float)c;
    row[3] = (float)offset;
}

void dnn_picture_set_rgb(DnnPicture *picture) {
    static const float identity[3][4] = {{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}};
    memcpy(picture->to_rgb, identity, sizeof identity);
    memcpy(picture->from_rgb, identity, sizeof identity);
}

void dnn_picture_set_yuv(DnnPicture *picture, double kr, double kb, gboolean full_range) {
    Range range = range_of(full_range);
    double kg = 1 - kr - kb;
    double y = range.luma_scale;
    double u = range.chroma_scale / (2 * (1 - kb));
    double v = range.chroma_scale / (2 * (1 - kr));

    set_row(picture->from_rgb[0], y * kr, y * kg, y * kb, range.black);
    set_row(picture->from_rgb[1], -u * kr, -u * kg, u * (1 - kb), CHROMA_ZERO);
    set_row(picture->from_rgb[2], v * (1 - kr), -v * kg, -v * kb, CHROMA_ZERO);

    const double chroma[3][2] = {{0, 1 / v}, {-kb / kg / u, -kr / kg / v}, {1 / u, 0}};
    for (int c = 0; c < 3; c++)
        set_row(picture->to_rgb[c], 1 / y, chroma[c][0], chroma[c][1],
                -range.black / y - CHROMA_ZERO * (chroma[c][0] + chroma[c][1]));
}

void dnn_picture_set_gray(DnnPicture *picture, gboolean full_range) {
    Range range = range_of(full_range);
    dnn_picture_set_yuv(picture, 0.299, 0.114, full_range);
    for (int c = 0; c < 3; c++)
        set_row(picture->to_rgb[c], 1 / range.luma_scale, 0, 0, -range.black / range.luma_scale);
}

void dnn_picture_widen(DnnPicture *picture, int mask, double unit) {
    picture->wide_mask = mask;
    for (int c = 0; c < 3; c++)
        for (int k = 0; k < 4; k++) {
            picture->to_rgb[c][k] /= k < 3 ? (float)unit : 1;
            picture->from_rgb[c][k] *= (float)unit;
        }
}

void dnn_picture_set_transfer(DnnPicture *picture, DnnTransfer transfer) {
    static const float whites[] = {[DNN_TRANSFER_SDR] = 1,
                                   [DNN_TRANSFER_PQ] = DNN_PQ_WHITE,
                                   [DNN_TRANSFER_HLG] = DNN_HLG_WHITE};
    picture->transfer = transfer;
    for (int c = 0; c < 3; c++)
        for (int k = 0; k < 3; k++)
            picture->from_rgb[c][k] *= whites[transfer];
}

DnnFrame dnn_frame_from_rgb(guint8 *pixels, int width, int height) {
    DnnFrame frame = {
        .picture = {.n_planes = 1, .n_components = 3, .width = width, .height = height},
        .par_n = 1,
        .par_d = 1,
    };
    frame.picture.planes[0] = pixels;
    frame.picture.plane_sizes[0] = (size_t)width * height * 3;
    for (int c = 0; c < 3; c++)
        frame.picture.components[c] = (DnnComponent){.offset = c, .step = 3, .stride = width * 3};
    dnn_picture_set_rgb(&frame.picture);
    return frame;
}

void dnn_frame_keep_field(DnnFrame *frame, DnnSampling *sampling) {
    DnnPicture *picture = &frame->picture;
    int parity = frame->field == DNN_BOTTOM_FIELD;
    int last_row = picture->top + picture->height - 1;
    int top = (picture->top - parity + 1) / 2;
    int end = (last_row - parity) / 2 + 1;
    /* Subsampled rows alternate between the fields too, and the bottom field may lack its last. */
    for (int c = 0; c < picture->n_components; c++) {
        int shift = picture->components[c].shift_y;
        end = MIN(end, (((last_row >> shift) + 2 - parity) / 2) << shift);
    }
    if (frame->field == DNN_WHOLE_FRAME || end <= top || last_row < parity)
        return;
    for (int c = 0; c < picture->n_components; c++) {
        picture->components[c].offset += parity * picture->components[c].stride;
        picture->components[c].stride *= 2;
    }
    float *row = sampling->transform[1];
    row[0] /= 2;
    row[1] /= 2;
    row[2] = (row[2] + (float)(picture->top - parity) + 0.5F) / 2 - (float)top;
    picture->top = top;
    picture->height = end - top;
    frame->field = DNN_WHOLE_FRAME;
}
