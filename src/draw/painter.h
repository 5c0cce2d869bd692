/* Draws results as patches: masks, zones, boxes, skeletons and labels, sized to the frame. */
#pragma once

#include "src/draw/canvas.h"
#include "src/draw/caption.h"

typedef enum {
    DNN_DRAW_BOXES = 1 << 0,
    DNN_DRAW_KEYPOINTS = 1 << 1,
    DNN_DRAW_LABELS = 1 << 2,
    DNN_DRAW_MASKS = 1 << 3,
    DNN_DRAW_ZONES = 1 << 4,
    DNN_DRAW_ALL =
        DNN_DRAW_BOXES | DNN_DRAW_KEYPOINTS | DNN_DRAW_LABELS | DNN_DRAW_MASKS | DNN_DRAW_ZONES,
} DnnDrawParts;

/* It starts zeroed, which sizes everything to the frame. */
typedef struct {
    int font_size, line_width; /* in pixels */
    const char *label_format;  /* see dnn_object_format_caption(); NULL: all that is known */
    int trail;                 /* the frames of a tracked object's path that are shown */
} DnnStyle;

/* Keeps fonts and trails between frames. One thread at a time. */
typedef struct DnnPainter DnnPainter;

DnnPainter *dnn_painter_new(void);
void dnn_painter_free(DnnPainter *painter);

/* The format must last until the style is set again. */
void dnn_painter_set_style(DnnPainter *painter, const DnnStyle *style);
/* The next frame continues no trail. */
void dnn_painter_forget(DnnPainter *painter);

/* Adds the patches. Results for a frame of another size are stretched over the canvas. */
void dnn_painter_draw(DnnPainter *painter, DnnCanvas *canvas, const DnnResults *results,
                      DnnDrawParts parts);

/* Whether it has left text out, because no font is installed. */
gboolean dnn_painter_lacks_font(const DnnPainter *painter);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnPainter, dnn_painter_free)
