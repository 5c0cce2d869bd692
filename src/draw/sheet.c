#include "src/draw/sheet.h"

#include <math.h>

DnnSheet dnn_sheet_new(DnnCanvas *canvas, const DnnResults *results, PangoLayout **layout) {
    float width = (float)canvas->width * canvas->pixel_width;
    float height = (float)canvas->height;
    float size = sqrtf(width * height);
    return (DnnSheet){.canvas = canvas,
                      .layout = layout,
                      .width = width,
                      .height = height,
                      .scale_x = width / (float)results->width,
                      .scale_y = height / (float)results->height,
                      .line = fmaxf(roundf(size / 300), 1),
                      .font = fmaxf(roundf(size / 48), 10)};
}

void dnn_set_color(cairo_t *cairo, guint32 color, double alpha) {
    cairo_set_source_rgba(cairo, (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0,
                          (color & 255) / 255.0, alpha);
}

void dnn_trace_rounded(cairo_t *cairo, DnnBox box, float radius) {
    radius = fminf(radius, fminf(box.x1 - box.x0, box.y1 - box.y0) / 2);
    cairo_new_sub_path(cairo);
    cairo_arc(cairo, box.x1 - radius, box.y0 + radius, radius, -G_PI_2, 0);
    cairo_arc(cairo, box.x1 - radius, box.y1 - radius, radius, 0, G_PI_2);
    cairo_arc(cairo, box.x0 + radius, box.y1 - radius, radius, G_PI_2, G_PI);
    cairo_arc(cairo, box.x0 + radius, box.y0 + radius, radius, G_PI, 3 * G_PI_2);
    cairo_close_path(cairo);
}

static PangoLayout *new_layout(void) {
    /* The default font map belongs to a thread, and streaming threads come and go. */
    PangoFontMap *fonts = pango_cairo_font_map_new();
    PangoContext *context = pango_font_map_create_context(fonts);
    cairo_font_options_t *options = cairo_font_options_create();
    /* A desktop's subpixel setting would leave coloured fringes in the video. */
    cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
    pango_cairo_context_set_font_options(context, options);
    cairo_font_options_destroy(options);

    PangoLayout *layout = pango_layout_new(context);
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_auto_dir(layout, FALSE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    g_object_unref(context);
    g_object_unref(fonts);
    return layout;
}

static PangoLayout *layout_of(const DnnSheet *sheet) {
    if (!*sheet->layout)
        *sheet->layout = new_layout();
    PangoLayout *layout = *sheet->layout;
    PangoFontDescription *font = pango_font_description_from_string("Sans Bold");
    pango_font_description_set_absolute_size(font, (double)sheet->font * PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);
    pango_layout_set_width(layout, (int)CLAMP(sheet->width - sheet->font, 1, 1e5F) * PANGO_SCALE);
    return layout;
}

gboolean dnn_sheet_has_font(const DnnSheet *sheet) {
    PangoLayout *layout = layout_of(sheet);
    g_autoptr(PangoFont) font = pango_context_load_font(pango_layout_get_context(layout),
                                                        pango_layout_get_font_description(layout));
    return font != NULL;
}

static DnnPoint padding(const DnnSheet *sheet) {
    return (DnnPoint){roundf(0.4F * sheet->font), roundf(0.12F * sheet->font)};
}

DnnPoint dnn_sheet_set_tag(const DnnSheet *sheet, const char *text) {
    PangoLayout *layout = layout_of(sheet);
    pango_layout_set_text(layout, text, -1);
    int width = 0;
    int height = 0;
    pango_layout_get_pixel_size(layout, &width, &height);
    return (DnnPoint){(float)width + 2 * padding(sheet).x, (float)height + 2 * padding(sheet).y};
}

DnnBox dnn_sheet_place_tag(const DnnSheet *sheet, DnnPoint corner, DnnPoint size) {
    float x = fmaxf(floorf(fminf(corner.x, sheet->width - size.x)), 0);
    float y = fmaxf(floorf(fminf(corner.y, sheet->height - size.y)), 0);
    return (DnnBox){x, y, x + size.x, y + size.y};
}

void dnn_sheet_draw_tag(const DnnSheet *sheet, DnnPoint corner, DnnPoint size, guint32 ground,
                        guint32 ink) {
    DnnBox tag = dnn_sheet_place_tag(sheet, corner, size);
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, tag);
    if (!cairo)
        return;
    dnn_trace_rounded(cairo, tag, 2 * sheet->line);
    dnn_set_color(cairo, ground, 1);
    cairo_fill(cairo);
    dnn_set_color(cairo, ink, 1);
    cairo_move_to(cairo, tag.x0 + padding(sheet).x, tag.y0 + padding(sheet).y);
    pango_cairo_show_layout(cairo, *sheet->layout);
    cairo_destroy(cairo);
}

/* All are light enough to carry dark text. */
guint32 dnn_object_color(const DnnObject *object) {
    static const guint32 palette[] = {0x38D9A9, 0xFFA94D, 0x74C0FC, 0xF783AC, 0xA9E34B,
                                      0xB197FC, 0xFFE066, 0x66D9E8, 0xFF8787, 0xCED4DA};
    guint key = object->track_id ? (guint)object->track_id - 1 : (guint)object->label_id;
    return palette[key % G_N_ELEMENTS(palette)];
}

DnnBox dnn_sheet_outline(const DnnSheet *sheet, const DnnObject *object) {
    DnnBox box = {object->box.x0 * sheet->scale_x, object->box.y0 * sheet->scale_y,
                  object->box.x1 * sheet->scale_x, object->box.y1 * sheet->scale_y};
    box = dnn_box_grown(box, sheet->line / 2);
    return (DnnBox){fmaxf(roundf(box.x0), 0), fmaxf(roundf(box.y0), 0),
                    fminf(roundf(box.x1), sheet->width), fminf(roundf(box.y1), sheet->height)};
}
