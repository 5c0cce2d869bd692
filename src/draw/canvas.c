#include "src/draw/canvas.h"

#include <math.h>

static void clear_patch(gpointer patch) {
    g_free(((DnnPatch *)patch)->pixels);
}

DnnCanvas dnn_canvas_new(int width, int height, int par_n, int par_d) {
    DnnCanvas canvas = {width, height, par_n > 0 && par_d > 0 ? (float)par_n / (float)par_d : 1,
                        g_array_new(FALSE, FALSE, sizeof(DnnPatch))};
    g_array_set_clear_func(canvas.patches, clear_patch);
    return canvas;
}

void dnn_canvas_clear(DnnCanvas *canvas) {
    g_clear_pointer(&canvas->patches, g_array_unref);
}

static int nearest_edge(float position, int size) {
    return (int)lroundf(fminf(fmaxf(position, 0), (float)size));
}

uint32_t *dnn_canvas_add_pixels(DnnCanvas *canvas, DnnPixelBox box) {
    if (box.width <= 0 || box.height <= 0)
        return NULL;
    DnnPatch patch = {box.x, box.y, box.width, box.height,
                      g_try_new0(uint32_t, (size_t)box.width * box.height)};
    if (patch.pixels)
        g_array_append_val(canvas->patches, patch);
    return patch.pixels;
}

cairo_t *dnn_canvas_add_patch(DnnCanvas *canvas, DnnBox area) {
    DnnPixelBox patch = {.x = nearest_edge(area.x0 / canvas->pixel_width, canvas->width),
                         .y = nearest_edge(area.y0, canvas->height)};
    patch.width = nearest_edge(area.x1 / canvas->pixel_width, canvas->width) - patch.x;
    patch.height = nearest_edge(area.y1, canvas->height) - patch.y;
    uint32_t *pixels = dnn_canvas_add_pixels(canvas, patch);
    if (!pixels)
        return NULL;

    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (guchar *)pixels, CAIRO_FORMAT_ARGB32, patch.width, patch.height, patch.width * 4);
    cairo_t *cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_translate(cairo, -patch.x, -patch.y);
    cairo_scale(cairo, 1 / canvas->pixel_width, 1);
    return cairo;
}
