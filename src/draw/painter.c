#include "src/draw/painter.h"

#include <math.h>
#include <pango/pangocairo.h>

#include "src/draw/tint.h"

/* Models report hidden joints too, with low confidence and at arbitrary places. */
#define MIN_KEYPOINT_CONFIDENCE 0.3F
#define INK 0x14171A

struct DnnPainter {
    PangoLayout *layout; /* made for the first label, since finding fonts takes a while */
};

/* One frame's measures, in canvas units. */
typedef struct {
    DnnCanvas *canvas;
    float width, height;
    float scale_x, scale_y; /* from the results' pixels */
    float line;             /* a whole number, so that boxes are crisp */
    float font;
} Sheet;

DnnPainter *dnn_painter_new(void) {
    return g_new0(DnnPainter, 1);
}

void dnn_painter_free(DnnPainter *painter) {
    g_clear_object(&painter->layout);
    g_free(painter);
}

static Sheet measure(DnnCanvas *canvas, const DnnResults *results) {
    float width = (float)canvas->width * canvas->pixel_width;
    float height = (float)canvas->height;
    float size = sqrtf(width * height);
    return (Sheet){.canvas = canvas,
                   .width = width,
                   .height = height,
                   .scale_x = width / (float)results->width,
                   .scale_y = height / (float)results->height,
                   .line = fmaxf(roundf(size / 300), 1),
                   .font = fmaxf(roundf(size / 48), 10)};
}

/* All are light enough to carry dark text. */
static guint32 color_of(const DnnObject *object) {
    static const guint32 palette[] = {0x38D9A9, 0xFFA94D, 0x74C0FC, 0xF783AC, 0xA9E34B,
                                      0xB197FC, 0xFFE066, 0x66D9E8, 0xFF8787, 0xCED4DA};
    guint key = object->track_id ? (guint)object->track_id - 1 : (guint)object->label_id;
    return palette[key % G_N_ELEMENTS(palette)];
}

static void set_color(cairo_t *cairo, guint32 color, double alpha) {
    cairo_set_source_rgba(cairo, (color >> 16 & 255) / 255.0, (color >> 8 & 255) / 255.0,
                          (color & 255) / 255.0, alpha);
}

static DnnBox grown(DnnBox box, float margin) {
    return (DnnBox){box.x0 - margin, box.y0 - margin, box.x1 + margin, box.y1 + margin};
}

static void trace_rounded(cairo_t *cairo, DnnBox box, float radius) {
    radius = fminf(radius, fminf(box.x1 - box.x0, box.y1 - box.y0) / 2);
    cairo_new_sub_path(cairo);
    cairo_arc(cairo, box.x1 - radius, box.y0 + radius, radius, -G_PI_2, 0);
    cairo_arc(cairo, box.x1 - radius, box.y1 - radius, radius, 0, G_PI_2);
    cairo_arc(cairo, box.x0 + radius, box.y1 - radius, radius, G_PI_2, G_PI);
    cairo_arc(cairo, box.x0 + radius, box.y0 + radius, radius, G_PI, 3 * G_PI_2);
    cairo_close_path(cairo);
}

/* The outer edge of an object's box: its line straddles the box, but stays in the frame. */
static DnnBox outline_of(const Sheet *sheet, const DnnObject *object) {
    DnnBox box = {object->box.x0 * sheet->scale_x, object->box.y0 * sheet->scale_y,
                  object->box.x1 * sheet->scale_x, object->box.y1 * sheet->scale_y};
    box = grown(box, sheet->line / 2);
    return (DnnBox){fmaxf(roundf(box.x0), 0), fmaxf(roundf(box.y0), 0),
                    fminf(roundf(box.x1), sheet->width), fminf(roundf(box.y1), sheet->height)};
}

static void draw_box_part(const Sheet *sheet, const DnnObject *object, DnnBox part) {
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, part);
    if (!cairo)
        return;
    DnnBox outer = outline_of(sheet, object);
    DnnBox inner = grown(outer, -sheet->line);
    trace_rounded(cairo, outer, 2 * sheet->line);
    if (inner.x0 < inner.x1 && inner.y0 < inner.y1)
        trace_rounded(cairo, inner, sheet->line);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
    /* Fainter, where the model has not seen this frame. */
    set_color(cairo, color_of(object), object->predicted ? 0.75 : 1);
    cairo_fill(cairo);
    cairo_destroy(cairo);
}

/* A large box is four strips, so that its cost follows its outline and not its area. */
static void draw_box(const Sheet *sheet, const DnnObject *object) {
    DnnBox outer = outline_of(sheet, object);
    DnnBox hole = grown(outer, -2 * sheet->line);
    if (fminf(hole.x1 - hole.x0, hole.y1 - hole.y0) < 32) {
        draw_box_part(sheet, object, outer);
        return;
    }
    draw_box_part(sheet, object, (DnnBox){outer.x0, outer.y0, outer.x1, hole.y0});
    draw_box_part(sheet, object, (DnnBox){outer.x0, hole.y1, outer.x1, outer.y1});
    draw_box_part(sheet, object, (DnnBox){outer.x0, hole.y0, hole.x0, hole.y1});
    draw_box_part(sheet, object, (DnnBox){hole.x1, hole.y0, outer.x1, hole.y1});
}

/* Fails for a point not to be drawn, or so far away that cairo's fixed point would wrap. */
static gboolean locate(const Sheet *sheet, const DnnKeypoint *point, float *x, float *y) {
    *x = point->x * sheet->scale_x;
    *y = point->y * sheet->scale_y;
    return point->confidence >= MIN_KEYPOINT_CONFIDENCE && fabsf(*x) < 1e5F && fabsf(*y) < 1e5F;
}

static gboolean trace_bone(cairo_t *cairo, const Sheet *sheet, const DnnObject *object, int index) {
    const DnnBone *bone = &object->skeleton->bones[index];
    DnnBox ends;
    if (!locate(sheet, &object->keypoints[bone->from], &ends.x0, &ends.y0) ||
        !locate(sheet, &object->keypoints[bone->to], &ends.x1, &ends.y1))
        return FALSE;
    cairo_move_to(cairo, ends.x0, ends.y0);
    cairo_line_to(cairo, ends.x1, ends.y1);
    return TRUE;
}

/* A dark rim keeps any colour visible on any picture. */
static void draw_bones(cairo_t *cairo, const Sheet *sheet, const DnnObject *object, float width) {
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    for (int i = 0; i < object->skeleton->n_bones; i++) {
        if (!trace_bone(cairo, sheet, object, i))
            continue;
        set_color(cairo, INK, 0.5);
        cairo_set_line_width(cairo, 1.7 * width);
        cairo_stroke_preserve(cairo);
        set_color(cairo, object->skeleton->bones[i].color, 1);
        cairo_set_line_width(cairo, width);
        cairo_stroke(cairo);
    }
}

static void draw_joints(cairo_t *cairo, const Sheet *sheet, const DnnObject *object, float radius) {
    cairo_set_line_width(cairo, 0.4 * radius);
    for (int i = 0; i < object->skeleton->n_points; i++) {
        float x = 0;
        float y = 0;
        if (!locate(sheet, &object->keypoints[i], &x, &y))
            continue;
        cairo_arc(cairo, x, y, radius, 0, 2 * G_PI);
        set_color(cairo, 0xFFFFFF, 1);
        cairo_fill_preserve(cairo);
        set_color(cairo, INK, 0.75);
        cairo_stroke(cairo);
    }
}

static void draw_keypoints(const Sheet *sheet, const DnnObject *object) {
    DnnBox area = {INFINITY, INFINITY, -INFINITY, -INFINITY};
    for (int i = 0; i < object->skeleton->n_points; i++) {
        float x = 0;
        float y = 0;
        if (locate(sheet, &object->keypoints[i], &x, &y))
            area = (DnnBox){MIN(area.x0, x), MIN(area.y0, y), MAX(area.x1, x), MAX(area.y1, y)};
    }
    /* Thinner on a small object, which they would otherwise hide. */
    float extent = fmaxf(area.x1 - area.x0, area.y1 - area.y0);
    float width = fmaxf(fminf(extent / 45, 1.5F * sheet->line), fmaxf(0.6F * sheet->line, 1.25F));
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, grown(area, 2 * width + 1));
    if (!cairo)
        return;
    draw_bones(cairo, sheet, object, width);
    draw_joints(cairo, sheet, object, 1.35F * width);
    cairo_destroy(cairo);
}

static void append_class(GString *text, const char *label, int label_id) {
    if (label && *label)
        g_string_append(text, label);
    else
        g_string_append_printf(text, "%d", label_id);
}

char *dnn_object_caption(const DnnObject *object) {
    g_autoptr(GString) text = g_string_new(NULL);
    append_class(text, object->label, object->label_id);
    if (object->track_id)
        g_string_append_printf(text, " #%d", object->track_id);
    g_string_append_printf(text, " %.0f%%", 100.0 * object->confidence);
    for (guint i = 0; object->attributes && i < object->attributes->len; i++) {
        const DnnAttribute *attribute = &g_array_index(object->attributes, DnnAttribute, i);
        g_string_append(text, " · ");
        append_class(text, attribute->label, attribute->label_id);
    }
    return g_utf8_make_valid(text->str, -1);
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

static PangoLayout *layout_for(DnnPainter *painter, const Sheet *sheet) {
    if (!painter->layout)
        painter->layout = new_layout();
    PangoFontDescription *font = pango_font_description_from_string("Sans Bold");
    pango_font_description_set_absolute_size(font, (double)sheet->font * PANGO_SCALE);
    pango_layout_set_font_description(painter->layout, font);
    pango_font_description_free(font);
    pango_layout_set_width(painter->layout,
                           (int)CLAMP(sheet->width - sheet->font, 1, 1e5F) * PANGO_SCALE);
    return painter->layout;
}

/* On top of the box, or inside it where the frame ends. */
static void draw_label(const Sheet *sheet, PangoLayout *layout, const DnnObject *object) {
    g_autofree char *caption = dnn_object_caption(object);
    pango_layout_set_text(layout, caption, -1);
    int text_width = 0;
    int text_height = 0;
    pango_layout_get_pixel_size(layout, &text_width, &text_height);
    float pad_x = roundf(0.4F * sheet->font);
    float pad_y = roundf(0.12F * sheet->font);
    float width = (float)text_width + 2 * pad_x;
    /* With no font installed, Pango makes up a height of thousands of pixels. */
    float height = fminf((float)text_height, 2 * sheet->font) + 2 * pad_y;

    DnnBox outline = outline_of(sheet, object);
    float x = fmaxf(fminf(outline.x0, floorf(sheet->width - width)), 0);
    float above = outline.y0 - height - sheet->line;
    float y = above >= 0 ? above : fmaxf(fminf(outline.y0, sheet->height - height), 0);
    DnnBox tag = {x, y, x + width, y + height};
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, tag);
    if (!cairo)
        return;
    trace_rounded(cairo, tag, 2 * sheet->line);
    set_color(cairo, color_of(object), 1);
    cairo_fill(cairo);
    set_color(cairo, INK, 1);
    cairo_move_to(cairo, x + pad_x, y + pad_y);
    pango_cairo_show_layout(cairo, layout);
    cairo_destroy(cairo);
}

void dnn_painter_draw(DnnPainter *painter, DnnCanvas *canvas, const DnnResults *results,
                      DnnDrawParts parts) {
    Sheet sheet = measure(canvas, results);
    guint count = results->objects->len;
    for (guint i = count; parts & DNN_DRAW_MASKS && i-- > 0;) {
        const DnnObject *object = dnn_results_object(results, i);
        if (object->mask)
            dnn_tint_mask(canvas, results, object, color_of(object));
    }
    for (guint i = 0; i < count; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        if (parts & DNN_DRAW_BOXES)
            draw_box(&sheet, object);
        if (parts & DNN_DRAW_KEYPOINTS && object->skeleton)
            draw_keypoints(&sheet, object);
    }
    if (!(parts & DNN_DRAW_LABELS) || !count)
        return;
    /* Labels go over all lines, and that of the first object, which is the best, over the rest. */
    PangoLayout *layout = layout_for(painter, &sheet);
    for (guint i = count; i-- > 0;)
        draw_label(&sheet, layout, dnn_results_object(results, i));
}
