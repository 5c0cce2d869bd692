#include "src/draw/zones.h"

#include <math.h>

/* A slanted edge is cut into patches this deep, so that its cost follows its length. */
#define STEP 48
/* Beyond this, cairo's fixed point would wrap. */
#define FARTHEST 1e5F

typedef struct {
    DnnPoint from, to;
} Edge;

static DnnPoint point_at(const DnnSheet *sheet, const DnnZone *zone, int index) {
    DnnPoint point = zone->points[index % zone->n_points];
    return (DnnPoint){fmaxf(fminf(point.x * sheet->scale_x, FARTHEST), -FARTHEST),
                      fmaxf(fminf(point.y * sheet->scale_y, FARTHEST), -FARTHEST)};
}

static Edge edge_at(const DnnSheet *sheet, const DnnZone *zone, int index) {
    return (Edge){point_at(sheet, zone, index), point_at(sheet, zone, index + 1)};
}

static DnnPoint along(Edge edge, float share) {
    return (DnnPoint){edge.from.x + share * (edge.to.x - edge.from.x),
                      edge.from.y + share * (edge.to.y - edge.from.y)};
}

/* The patches of an edge meet along its longer axis, and neither overlap nor leave a gap. */
static DnnBox piece_of(Edge edge, int index, int count, float width) {
    DnnPoint a = along(edge, (float)index / (float)count);
    DnnPoint b = along(edge, (float)(index + 1) / (float)count);
    DnnBox span = {MIN(a.x, b.x), MIN(a.y, b.y), MAX(a.x, b.x), MAX(a.y, b.y)};
    DnnBox box = dnn_box_grown(span, width + 1);
    gboolean flat = fabsf(edge.to.x - edge.from.x) >= fabsf(edge.to.y - edge.from.y);
    gboolean rising = flat ? a.x < b.x : a.y < b.y;
    if (rising ? index > 0 : index < count - 1)
        *(flat ? &box.x0 : &box.y0) = flat ? span.x0 : span.y0;
    if (rising ? index < count - 1 : index > 0)
        *(flat ? &box.x1 : &box.y1) = flat ? span.x1 : span.y1;
    return box;
}

static void draw_edge(const DnnSheet *sheet, const DnnZone *zone, Edge edge) {
    float width = 1.5F * sheet->line;
    const double dashes[] = {4 * width, 3 * width};
    gboolean dashed = zone->kind == DNN_ZONE_POLYGON && !zone->inside;
    float depth = fminf(fabsf(edge.to.x - edge.from.x), fabsf(edge.to.y - edge.from.y));
    int count = (int)(depth / STEP) + 1;
    for (int i = 0; i < count; i++) {
        cairo_t *cairo = dnn_canvas_add_patch(sheet->canvas, piece_of(edge, i, count, width));
        if (!cairo)
            continue;
        cairo_move_to(cairo, edge.from.x, edge.from.y);
        cairo_line_to(cairo, edge.to.x, edge.to.y);
        cairo_set_line_width(cairo, width);
        cairo_set_line_cap(cairo, CAIRO_LINE_CAP_ROUND);
        cairo_set_dash(cairo, dashes, dashed ? G_N_ELEMENTS(dashes) : 0, 0);
        dnn_set_color(cairo, zone->color, 1);
        cairo_stroke(cairo);
        cairo_destroy(cairo);
    }
}

static int longest_edge(const DnnZone *zone) {
    int longest = 0;
    float most = 0;
    for (int i = 0; i + 1 < zone->n_points; i++) {
        float length = hypotf(zone->points[i + 1].x - zone->points[i].x,
                              zone->points[i + 1].y - zone->points[i].y);
        longest = length > most ? i : longest;
        most = fmaxf(most, length);
    }
    return longest;
}

/* Clockwise from the right, as pictured. */
static float angle_of(Edge edge) {
    return atan2f(edge.to.y - edge.from.y, edge.to.x - edge.from.x);
}

static void draw_arrowhead(const DnnSheet *sheet, const DnnZone *zone) {
    Edge edge = edge_at(sheet, zone, longest_edge(zone));
    DnnPoint foot = along(edge, 0.5F);
    float size = 0.7F * sheet->font;
    cairo_t *cairo = dnn_canvas_add_patch(
        sheet->canvas, dnn_box_grown((DnnBox){foot.x, foot.y, foot.x, foot.y}, size + 1));
    if (!cairo)
        return;
    cairo_translate(cairo, foot.x, foot.y);
    cairo_rotate(cairo, angle_of(edge));
    cairo_move_to(cairo, -0.8F * size, 0);
    cairo_line_to(cairo, 0, size);
    cairo_line_to(cairo, 0.8F * size, 0);
    dnn_set_color(cairo, zone->color, 1);
    cairo_fill(cairo);
    cairo_destroy(cairo);
}

void dnn_draw_zone(const DnnSheet *sheet, const DnnZone *zone) {
    for (int i = 0; i < zone->n_points - (zone->kind == DNN_ZONE_LINE); i++)
        draw_edge(sheet, zone, edge_at(sheet, zone, i));
    if (zone->kind == DNN_ZONE_LINE && zone->n_points)
        draw_arrowhead(sheet, zone);
}

char *dnn_zone_caption(const DnnZone *zone) {
    static const char *const arrows[] = {"↓", "↙", "←", "↖", "↑", "↗", "→", "↘"};
    if (zone->kind == DNN_ZONE_POLYGON)
        return g_strdup_printf("%s  %d inside · %" G_GINT64_FORMAT " entered", zone->name,
                               zone->inside, zone->entered);
    int longest = longest_edge(zone);
    Edge edge = {zone->points[longest], zone->points[(longest + 1) % zone->n_points]};
    size_t eighths = (size_t)lround(angle_of(edge) / G_PI_4 + 8);
    return g_strdup_printf("%s  %s %" G_GINT64_FORMAT "  %s %" G_GINT64_FORMAT, zone->name,
                           arrows[eighths % 8], zone->forward, arrows[(eighths + 4) % 8],
                           zone->backward);
}

/* Over a line's first point, or a polygon's highest. */
void dnn_draw_zone_counts(const DnnSheet *sheet, const DnnZone *zone) {
    if (!zone->n_points)
        return;
    DnnPoint place = point_at(sheet, zone, 0);
    for (int i = 1; zone->kind == DNN_ZONE_POLYGON && i < zone->n_points; i++) {
        DnnPoint point = point_at(sheet, zone, i);
        if (point.y < place.y || (point.y == place.y && point.x < place.x))
            place = point;
    }
    g_autofree char *caption = dnn_zone_caption(zone);
    DnnPoint size = dnn_sheet_set_tag(sheet, caption);
    dnn_sheet_draw_tag(sheet, (DnnPoint){place.x, place.y - size.y - 2 * sheet->line}, size,
                       DNN_INK, zone->color);
}
