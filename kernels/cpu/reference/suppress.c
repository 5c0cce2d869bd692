/* The output holds the best results so far, by falling score, and is all the state needed: a box
 * that dropped out of it could only suppress boxes that score too low to enter. */
#include "kernels/cpu/reference/operators.h"

#include <math.h>
#include <string.h>

enum { IMAGE, CLASS, SCORE, BOX };

typedef struct {
    float field[DNN_DETECTION_FIELDS];
} Result;

static float *result_at(const DnnView *output, int index) {
    return output->data + (ptrdiff_t)index * output->pitch;
}

static float area(float x0, float y0, float x1, float y1) {
    return fmaxf(x1 - x0, 0) * fmaxf(y1 - y0, 0);
}

static float overlap(const float *a, const float *b) {
    float both = area(fmaxf(a[0], b[0]), fmaxf(a[1], b[1]), fminf(a[2], b[2]), fminf(a[3], b[3]));
    float either = area(a[0], a[1], a[2], a[3]) + area(b[0], b[1], b[2], b[3]) - both;
    return both > 0 ? both / either : 0;
}

static bool is_suppressed(const Result *result, const DnnView *output, int count, float limit) {
    for (int i = 0; i < count; i++) {
        const float *kept = result_at(output, i);
        if (kept[CLASS] == result->field[CLASS] && overlap(kept + BOX, result->field + BOX) > limit)
            return true;
    }
    return false;
}

/* Puts `result` among the first `count` rows, which are in rising order of sign * field. */
static void insert(const DnnView *output, int count, Result result, int field, float sign) {
    int at = count;
    for (; at > 0 && sign * result_at(output, at - 1)[field] > sign * result.field[field]; at--)
        memcpy(result_at(output, at), result_at(output, at - 1), sizeof result);
    memcpy(result_at(output, at), &result, sizeof result);
}

static int add_class(const DnnSuppress *suppress, const DnnView *boxes, const DnnView *scores,
                     const DnnView *ranking, const DnnView *output, int label, int count) {
    for (ptrdiff_t rank = 0; rank < ranking->shape.dims[0]; rank++) {
        ptrdiff_t index = (ptrdiff_t)ranking->data[rank * ranking->pitch + label];
        float score = scores->data[index * scores->pitch + label];
        bool is_full = count == suppress->count;
        if (!(score > suppress->threshold) ||
            (is_full && score <= result_at(output, count - 1)[SCORE]))
            break;
        const float *box = boxes->data + index * boxes->pitch;
        Result result = {{0, (float)label, score, box[0], box[1], box[2], box[3]}};
        if (!is_suppressed(&result, output, count, suppress->iou_threshold))
            insert(output, is_full ? count - 1 : count++, result, SCORE, -1);
    }
    return count;
}

void dnn_reference_suppress(const DnnSuppress *suppress, const DnnView *boxes,
                            const DnnView *scores, const DnnView *ranking, const DnnView *output) {
    int count = 0;
    for (int label = 0; label < scores->shape.dims[1]; label++)
        if (label != suppress->background)
            count = add_class(suppress, boxes, scores, ranking, output, label, count);

    for (int i = 0; i < count; i++) {
        Result result;
        memcpy(&result, result_at(output, i), sizeof result);
        insert(output, i, result, CLASS, 1);
    }
    for (int i = count; i < suppress->count; i++)
        memcpy(result_at(output, i), &(Result){{[IMAGE] = -1}}, sizeof(Result));
}
