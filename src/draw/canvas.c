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

cairo_t *dnn_canvas_add_patch(DnnCanvas *canvas, DnnBox area) {
    DnnPatch patch = {.x = nearest_edge(area.x0 / canvas->pixel_width, canvas->width),
                      .y = nearest_edge(area.y0, canvas->height)};
    patch.width = nearest_edge(area.x1 / canvas->pixel_width, canvas->width) - patch.x;
    patch.height = nearest_edge(area.y1, canvas->height) - patch.y;
    if (patch.width <= 0 || patch.height <= 0)
        return NULL;
    patch.pixels = g_try_new0(uint32_t, (size_t)patch.width * patch.height);
    if (!patch.pixels)
        return NULL;
    g_array_append_val(canvas->patches, patch);

    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        (guchar *)patch.pixels, CAIRO_FORMAT_ARGB32, patch.width, patch.height, patch.width * 4);
    cairo_t *cairo = cairo_create(surface);
    cairo_surface_destroy(surface);
    cairo_translate(cairo, -patch.x, -patch.y);
    cairo_scale(cairo, 1 / canvas->pixel_width, 1);
    return cairo;
}
