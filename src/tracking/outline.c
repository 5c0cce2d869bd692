#include "src/tracking/outline.h"

#include <math.h>

static int n_edges(DnnOutline outline) {
    return outline.closed ? outline.count : outline.count - 1;
}

static DnnPoint edge_end(DnnOutline outline, int edge) {
    return outline.points[edge + 1 < outline.count ? edge + 1 : 0];
}

/* Positive if the point is to the right of someone who goes from a to b, as pictured. */
static double side(DnnPoint a, DnnPoint b, DnnPoint point) {
    return ((double)b.x - a.x) * ((double)point.y - a.y) -
           ((double)b.y - a.y) * ((double)point.x - a.x);
}

/* A point on a line counts as on its left, so that a step onto it and one off it cross it once. */
int dnn_outline_crossings(DnnOutline outline, DnnPoint from, DnnPoint to) {
    int sum = 0;
    for (int i = 0; i < n_edges(outline); i++) {
        DnnPoint a = outline.points[i];
        DnnPoint b = edge_end(outline, i);
        if ((side(from, to, a) > 0) != (side(from, to, b) > 0))
            sum += (side(a, b, to) > 0) - (side(a, b, from) > 0);
    }
    return sum;
}

bool dnn_outline_contains(DnnOutline outline, DnnPoint point) {
    bool inside = false;
    for (int i = 0; i < n_edges(outline); i++) {
        DnnPoint a = outline.points[i];
        DnnPoint b = edge_end(outline, i);
        if ((a.y > point.y) != (b.y > point.y))
            inside ^= b.y > a.y ? side(a, b, point) > 0 : side(b, a, point) > 0;
    }
    return inside;
}

double dnn_outline_distance(DnnOutline outline, DnnPoint point, double stretch) {
    double least = INFINITY;
    for (int i = 0; i < n_edges(outline); i++) {
        DnnPoint a = outline.points[i];
        DnnPoint b = edge_end(outline, i);
        double along_x = (b.x - a.x) * stretch;
        double along_y = b.y - a.y;
        double x = (point.x - a.x) * stretch;
        double y = point.y - a.y;
        double length = along_x * along_x + along_y * along_y;
        double share = length > 0 ? CLAMP((x * along_x + y * along_y) / length, 0, 1) : 0;
        x -= share * along_x;
        y -= share * along_y;
        least = MIN(least, x * x + y * y);
    }
    return sqrt(least);
}

bool dnn_outline_is_tangled(DnnOutline outline) {
    for (int i = 0; i < n_edges(outline); i++) {
        DnnPoint a = outline.points[i];
        DnnPoint b = edge_end(outline, i);
        for (int k = 0; k < i; k++) {
            DnnPoint c = outline.points[k];
            DnnPoint d = edge_end(outline, k);
            if (side(a, b, c) * side(a, b, d) < 0 && side(c, d, a) * side(c, d, b) < 0)
                return true;
        }
    }
    return false;
}

bool dnn_outline_is_degenerate(DnnOutline outline) {
    double extent = 0;
    for (int i = 0; i < n_edges(outline); i++) {
        DnnPoint a = outline.points[i];
        DnnPoint b = edge_end(outline, i);
        extent += outline.closed ? side(outline.points[0], a, b) : hypotf(b.x - a.x, b.y - a.y);
    }
    return fabs(extent) < 1e-7;
}
