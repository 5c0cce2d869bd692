#include "src/draw/painter.h"

#include <math.h>

#include "src/draw/tint.h"
#include "src/draw/zones.h"

/* Models report hidden joints too, with low confidence and at arbitrary places. */
#define MIN_KEYPOINT_CONFIDENCE 0.3F
/* More joints than this would hide the object, as a face mesh does. */
#define MOST_RINGED_JOINTS 100

struct DnnPainter {
    PangoLayout *layout; /* made for the first label, since finding fonts takes a while */
    gboolean lacks_font;
};

DnnPainter *dnn_painter_new(void) {
    return g_new0(DnnPainter, 1);
}

void dnn_painter_free(DnnPainter *painter) {
    g_clear_object(&painter->layout);
    g_free(painter);
}

gboolean dnn_painter_lacks_font(const DnnPainter *painter) {
    return painter->lacks_font;
}

/* All are light enough to carry dark text. */
static guint32 color_of(const DnnObject *object) {
    static const guint32 palette[] = {0x38D9A9, 0xFFA94D, 0x74C0FC, 0xF783AC, 0xA9E34B,
                                      0xB197FC, 0xFFE066, 0x66D9E8, 0xFF8787, 0xCED4DA};
    guint key = object->track_id ? (guint)object->track_id - 1 : (guint)object->label_id;
    return palette[key % G_N_ELEMENTS(palette)];
}

/* The outer edge of an object's box: its line straddles the box, but stays in the frame. */
static DnnBox outline_of(const DnnSheet *sheet, const DnnObject *object) {
    DnnBox box = {object->box.x0 * sheet->scale_x, object->box.y0 * sheet->scale_y,
                  object->box.x1 * sheet->scale_x, object->box.y1 * sheet->scale_y};
    box = dnn_box_grown(box, sheet->line / 2);
    return (DnnBox){fmaxf(roundf(box.x0), 0), fmaxf(roundf(box.y0), 0),
                    fminf(roundf(box.x1), sheet->width), fminf(roundf(box.y1), sheet->height)};
}

static void draw_box_part(const DnnSheet *sheet, const DnnObject *object, DnnBox part) {
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, part);
    if (!cairo)
        return;
    DnnBox outer = outline_of(sheet, object);
    DnnBox inner = dnn_box_grown(outer, -sheet->line);
    dnn_trace_rounded(cairo, outer, 2 * sheet->line);
    if (inner.x0 < inner.x1 && inner.y0 < inner.y1)
        dnn_trace_rounded(cairo, inner, sheet->line);
    cairo_set_fill_rule(cairo, CAIRO_FILL_RULE_EVEN_ODD);
    /* Fainter, where the model has not seen this frame. */
    dnn_set_color(cairo, color_of(object), object->predicted ? 0.75 : 1);
    cairo_fill(cairo);
    cairo_destroy(cairo);
}

/* A large box is four strips, so that its cost follows its outline and not its area. */
static void draw_box(const DnnSheet *sheet, const DnnObject *object) {
    DnnBox outer = outline_of(sheet, object);
    DnnBox hole = dnn_box_grown(outer, -2 * sheet->line);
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
static gboolean locate(const DnnSheet *sheet, const DnnKeypoint *point, float *x, float *y) {
    *x = point->x * sheet->scale_x;
    *y = point->y * sheet->scale_y;
    return point->confidence >= MIN_KEYPOINT_CONFIDENCE && fabsf(*x) < 1e5F && fabsf(*y) < 1e5F;
}

static gboolean trace_bone(cairo_t *cairo, const DnnSheet *sheet, const DnnObject *object,
                           int index) {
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
static void draw_bones(cairo_t *cairo, const DnnSheet *sheet, const DnnObject *object,
                       float width) {
    cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
    for (int i = 0; i < object->skeleton->n_bones; i++) {
        if (!trace_bone(cairo, sheet, object, i))
            continue;
        dnn_set_color(cairo, DNN_INK, 0.5);
        cairo_set_line_width(cairo, 1.7 * width);
        cairo_stroke_preserve(cairo);
        dnn_set_color(cairo, object->skeleton->bones[i].color, 1);
        cairo_set_line_width(cairo, width);
        cairo_stroke(cairo);
    }
}

static void draw_joints(cairo_t *cairo, const DnnSheet *sheet, const DnnObject *object,
                        float radius) {
    cairo_set_line_width(cairo, 0.4 * radius);
    for (int i = 0; i < object->skeleton->n_points; i++) {
        float x = 0;
        float y = 0;
        if (!locate(sheet, &object->keypoints[i], &x, &y))
            continue;
        cairo_arc(cairo, x, y, radius, 0, 2 * G_PI);
        dnn_set_color(cairo, 0xFFFFFF, 1);
        cairo_fill_preserve(cairo);
        dnn_set_color(cairo, DNN_INK, 0.75);
        cairo_stroke(cairo);
    }
}

static void draw_mesh(cairo_t *cairo, const DnnSheet *sheet, const DnnObject *object,
                      float radius) {
    dnn_set_color(cairo, 0xFFFFFF, 0.85);
    for (int i = 0; i < object->skeleton->n_points; i++) {
        float x = 0;
        float y = 0;
        if (!locate(sheet, &object->keypoints[i], &x, &y))
            continue;
        cairo_arc(cairo, x, y, radius, 0, 2 * G_PI);
        cairo_fill(cairo);
    }
}

static void draw_keypoints(const DnnSheet *sheet, const DnnObject *object) {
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
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, dnn_box_grown(area, 2 * width + 1));
    if (!cairo)
        return;
    if (object->skeleton->n_points > MOST_RINGED_JOINTS) {
        draw_mesh(cairo, sheet, object, CLAMP(extent / 250, 0.6F, width));
        draw_bones(cairo, sheet, object, fmaxf(width / 2, 1));
    } else {
        draw_bones(cairo, sheet, object, width);
        draw_joints(cairo, sheet, object, 1.35F * width);
    }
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
    for (guint i = 0; object->track_id && object->zones && i < object->zones->len; i++) {
        const DnnPresence *presence = &g_array_index(object->zones, DnnPresence, i);
        g_string_append_printf(text, " · %s %" G_GINT64_FORMAT " s", presence->zone,
                               presence->dwell / 1000000000);
    }
    return g_utf8_make_valid(text->str, -1);
}

/* On top of the box, or inside it where the frame ends. */
static void draw_label(const DnnSheet *sheet, const DnnObject *object) {
    g_autofree char *caption = dnn_object_caption(object);
    DnnPoint size = dnn_sheet_set_tag(sheet, caption);
    DnnBox outline = outline_of(sheet, object);
    float above = outline.y0 - size.y - sheet->line;
    dnn_sheet_draw_tag(sheet, (DnnPoint){outline.x0, above >= 0 ? above : outline.y0}, size,
                       color_of(object), DNN_INK);
}

void dnn_painter_draw(DnnPainter *painter, DnnCanvas *canvas, const DnnResults *results,
                      DnnDrawParts parts) {
    DnnSheet sheet = dnn_sheet_new(canvas, results, &painter->layout);
    guint count = results->objects->len;
    guint n_zones = parts & DNN_DRAW_ZONES ? results->zones->len : 0;
    for (guint i = count; parts & DNN_DRAW_MASKS && i-- > 0;) {
        const DnnObject *object = dnn_results_object(results, i);
        if (object->mask)
            dnn_tint_mask(canvas, results, object, color_of(object));
    }
    for (guint i = 0; i < n_zones; i++)
        dnn_draw_zone(&sheet, dnn_results_zone(results, i));
    for (guint i = 0; i < count; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        if (parts & DNN_DRAW_BOXES)
            draw_box(&sheet, object);
        if (parts & DNN_DRAW_KEYPOINTS && object->skeleton)
            draw_keypoints(&sheet, object);
    }
    guint n_labels = parts & DNN_DRAW_LABELS ? count : 0;
    if ((n_labels || n_zones) && !painter->layout)
        painter->lacks_font = !dnn_sheet_has_font(&sheet);
    if (painter->lacks_font)
        return;
    /* Labels go over all lines, and that of the first object, which is the best, over the rest. */
    for (guint i = n_labels; i-- > 0;)
        draw_label(&sheet, dnn_results_object(results, i));
    for (guint i = 0; i < n_zones; i++)
        dnn_draw_zone_counts(&sheet, dnn_results_zone(results, i));
}
