#include "src/draw/tint.h"

#define OPACITY 0.5F
/* The tint fades in over this many mask values around the outline, which smooths it. */
#define RAMP 16

static uint32_t premultiplied(guint32 color, float alpha) {
    uint32_t pixel = (uint32_t)(255 * alpha) << 24;
    for (int shift = 0; shift < 24; shift += 8)
        pixel |= (uint32_t)((float)(color >> shift & 255) * alpha) << shift;
    return pixel;
}

void dnn_tint_mask(DnnCanvas *canvas, const DnnResults *results, const DnnObject *object,
                   guint32 color) {
    DnnObject shape = {.box = object->box, .mask_area = object->mask_area};
    dnn_object_transform(&shape, (float)canvas->width / (float)results->width,
                         (float)canvas->height / (float)results->height, 0, 0);
    DnnPixelBox box = dnn_box_round(shape.box);
    uint32_t *pixels = dnn_canvas_add_pixels(canvas, box);
    if (!pixels)
        return;
    uint32_t shades[256];
    for (int value = 0; value < 256; value++) {
        float cover = (float)(value - DNN_MASK_INSIDE) / RAMP + 0.5F;
        shades[value] = premultiplied(color, OPACITY * CLAMP(cover, 0, 1));
    }
    g_autofree guint8 *values = dnn_mask_render(object->mask, shape.mask_area, box);
    for (size_t i = 0; i < (size_t)box.width * box.height; i++)
        pixels[i] = shades[values[i]];
}
