/* Collects patches for one frame, each drawn with cairo. */
#pragma once

#include <cairo.h>
#include <glib.h>

#include "kernels/picture.h"
#include "src/results/results.h"

/* Drawing happens in canvas units, which are square on the screen: a pixel is one unit high and
 * `pixel_width` units wide. */
typedef struct {
    int width, height; /* of the frame, in pixels */
    float pixel_width;
    GArray *patches; /* DnnPatch; they lie within the frame, and the array owns their pixels */
} DnnCanvas;

DnnCanvas dnn_canvas_new(int width, int height, int par_n, int par_d);
void dnn_canvas_clear(DnnCanvas *canvas);

static inline const DnnPatch *dnn_canvas_patches(const DnnCanvas *canvas) {
    return (const DnnPatch *)canvas->patches->data;
}

/* Adds a transparent patch over some pixels of the frame, and returns its dense rows; NULL if it is
 * empty, or too large for the memory. */
uint32_t *dnn_canvas_add_pixels(DnnCanvas *canvas, DnnPixelBox box);

/* Adds a transparent patch over `area`, and returns a context that draws on it in canvas units.
 * Destroy that before using the patch. Returns NULL if the area misses the frame. Edges move to
 * the nearest pixel, so areas that share an edge neither overlap nor leave a gap. */
cairo_t *dnn_canvas_add_patch(DnnCanvas *canvas, DnnBox area);

/* Turns the canvas with all that is drawn on it. */
void dnn_canvas_turn(DnnCanvas *canvas, DnnOrientation orientation);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DnnCanvas, dnn_canvas_clear)
