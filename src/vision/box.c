#include "src/vision/box.h"

#include <glib.h>
#include <math.h>

DnnPixelBox dnn_box_round(DnnBox box) {
    int x = (int)lroundf(box.x0);
    int y = (int)lroundf(box.y0);
    return (DnnPixelBox){x, y, MAX((int)lroundf(box.x1) - x, 0), MAX((int)lroundf(box.y1) - y, 0)};
}

static float area(DnnBox box) {
    return fmaxf(box.x1 - box.x0, 0) * fmaxf(box.y1 - box.y0, 0);
}

float dnn_box_overlap(DnnBox a, DnnBox b) {
    float shared =
        area((DnnBox){fmaxf(a.x0, b.x0), fmaxf(a.y0, b.y0), fminf(a.x1, b.x1), fminf(a.y1, b.y1)});
    return shared > 0 ? shared / (area(a) + area(b) - shared) : 0;
}
