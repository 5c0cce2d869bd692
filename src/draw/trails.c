#include "src/draw/trails.h"

/* Segments in one patch, so that the cost follows a path's length and not its area. */
#define PIECE 8

typedef struct {
    DnnPoint share; /* of the frame's sides */
    gint64 frame;
} Step;

struct DnnTrails {
    GHashTable *paths; /* track id -> array of Step, which is not empty */
    gint64 frame;
};

DnnTrails *dnn_trails_new(void) {
    DnnTrails *trails = g_new0(DnnTrails, 1);
    trails->paths = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    return trails;
}

void dnn_trails_free(DnnTrails *trails) {
    g_hash_table_unref(trails->paths);
    g_free(trails);
}

/* Returns whether nothing is left. */
static gboolean drop_old_steps(G_GNUC_UNUSED gpointer id, gpointer data, gpointer oldest) {
    GArray *path = data;
    while (path->len && g_array_index(path, Step, 0).frame < *(gint64 *)oldest)
        g_array_remove_index(path, 0);
    return !path->len;
}

static void draw_piece(const DnnSheet *sheet, const Step *steps, int count, guint32 color,
                       float alpha) {
    DnnBox bounds = {G_MAXFLOAT, G_MAXFLOAT, 0, 0};
    DnnPoint points[PIECE + 1];
    for (int i = 0; i < count; i++) {
        DnnPoint p = points[i] =
            (DnnPoint){steps[i].share.x * sheet->width, steps[i].share.y * sheet->height};
        bounds = dnn_box_unite(bounds, (DnnBox){p.x, p.y, p.x, p.y});
    }
    cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, dnn_box_grown(bounds, sheet->line + 1));
    if (!cairo)
        return;
    for (int i = 0; i < count; i++)
        cairo_line_to(cairo, points[i].x, points[i].y);
    cairo_set_line_join(cairo, CAIRO_LINE_JOIN_ROUND);
    cairo_set_line_width(cairo, sheet->line);
    dnn_set_color(cairo, color, alpha);
    cairo_stroke(cairo);
    cairo_destroy(cairo);
}

void dnn_trails_draw(DnnTrails *trails, const DnnSheet *sheet, const DnnResults *results,
                     int length) {
    gint64 oldest = ++trails->frame - length;
    g_hash_table_foreach_remove(trails->paths, drop_old_steps, &oldest);
    for (guint i = 0; length && i < results->objects->len; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        if (!object->track_id)
            continue;
        GArray *path = g_hash_table_lookup(trails->paths, GINT_TO_POINTER(object->track_id));
        if (!path)
            g_hash_table_insert(trails->paths, GINT_TO_POINTER(object->track_id),
                                path = g_array_new(FALSE, FALSE, sizeof(Step)));
        DnnBox box = object->box;
        Step step = {{(box.x0 + box.x1) / 2 / (float)results->width,
                      (box.y0 + box.y1) / 2 / (float)results->height},
                     trails->frame};
        g_array_append_val(path, step);
        for (guint first = 0; first + 1 < path->len; first += PIECE) {
            guint count = MIN(PIECE + 1, path->len - first);
            draw_piece(sheet, &g_array_index(path, Step, first), (int)count,
                       dnn_object_color(object),
                       0.3F + 0.7F * (float)(first + count) / (float)path->len);
        }
    }
}
