#include "src/draw/canvas.h"

#include <math.h>

static void clear_patch(gpointer patch) {
    g_free(((DnnPatch *)patch)->pixels);
}

DnnCanvas dnn_canvas_new(int width, int height, int par_n, int par_d) {
    DnnCanvas canvas = {width, height, dnn_pixel_aspect(par_n, par_d),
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

static void turn_patch(DnnPatch *patch, DnnOrientation orientation, const float matrix[2][3]) {
    DnnBox area = {(float)patch->x, (float)patch->y, (float)(patch->x + patch->width),
                   (float)(patch->y + patch->height)};
    DnnPixelBox box = dnn_box_round(dnn_box_warp(area, matrix));
    uint32_t *pixels = g_new(uint32_t, (size_t)box.width * box.height);
    for (int j = 0; j < patch->height; j++) {
        for (int i = 0; i < patch->width; i++) {
            int x = orientation & DNN_TRANSPOSE ? j : i;
            int y = orientation & DNN_TRANSPOSE ? i : j;
            x = orientation & DNN_FLIP_X ? box.width - 1 - x : x;
            y = orientation & DNN_FLIP_Y ? box.height - 1 - y : y;
            pixels[(size_t)y * box.width + x] = patch->pixels[(size_t)j * patch->width + i];
        }
    }
    g_free(patch->pixels);
    *patch = (DnnPatch){box.x, box.y, box.width, box.height, pixels};
}

void dnn_canvas_turn(DnnCanvas *canvas, DnnOrientation orientation) {
    float matrix[2][3];
    dnn_orientation_matrix(orientation, canvas->width, canvas->height, matrix);
    for (guint i = 0; orientation != DNN_UPRIGHT && i < canvas->patches->len; i++)
        turn_patch(&g_array_index(canvas->patches, DnnPatch, i), orientation, matrix);
    dnn_orientation_swap(orientation, &canvas->width, &canvas->height);
    if (orientation & DNN_TRANSPOSE)
        canvas->pixel_width = 1 / canvas->pixel_width;
}
