/* What all drawing on one frame shares: its measures, and tags of text. */
#pragma once

#include <pango/pangocairo.h>

#include "src/draw/canvas.h"

#define DNN_INK 0x14171A

/* In canvas units. */
typedef struct {
    DnnCanvas *canvas;
    PangoLayout **layout;
    float width, height;
    float scale_x, scale_y; /* from the results' pixels */
    float line;             /* a whole number, so that boxes are crisp */
    float font;
} DnnSheet;

/* The first tag makes `*layout` if it is NULL; the caller keeps it for later frames. */
DnnSheet dnn_sheet_new(DnnCanvas *canvas, const DnnResults *results, PangoLayout **layout);

/* Whether any font is installed. Without one, Pango's sizes are arbitrary: set no tag. */
gboolean dnn_sheet_has_font(const DnnSheet *sheet);

/* Lays out the next tag, whose text is UTF-8 and not markup, and returns its size. */
DnnPoint dnn_sheet_set_tag(const DnnSheet *sheet, const char *text);
/* It lies at its top left corner, or as near to that as keeps it in the frame. */
DnnBox dnn_sheet_place_tag(const DnnSheet *sheet, DnnPoint corner, DnnPoint size);
void dnn_sheet_draw_tag(const DnnSheet *sheet, DnnPoint corner, DnnPoint size, guint32 ground,
                        guint32 ink);

void dnn_set_color(cairo_t *cairo, guint32 color, double alpha);
void dnn_trace_rounded(cairo_t *cairo, DnnBox box, float radius);

/* By its track, or else by its class. */
guint32 dnn_object_color(const DnnObject *object);
/* The outer edge of an object's box: its line straddles the box, but stays in the frame. */
DnnBox dnn_sheet_outline(const DnnSheet *sheet, const DnnObject *object);
