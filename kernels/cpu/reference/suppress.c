/* The two operators that suppress overlapping boxes. */
#include "kernels/cpu/reference/operators.h"

#include <string.h>

#include "kernels/cpu/overlap.h"

enum { IMAGE, CLASS, SCORE, BOX };

typedef struct {
    float field[DNN_DETECTION_FIELDS];
} Result;

static float *result_at(const DnnView *output, int index) {
    return output->data + (ptrdiff_t)index * output->pitch;
}

static bool is_suppressed(const Result *result, const DnnView *output, int count, float limit) {
    for (int i = 0; i < count; i++) {
        const float *kept = result_at(output, i);
        if (kept[CLASS] == result->field[CLASS] &&
            dnn_overlap(kept + BOX, result->field + BOX) > limit)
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

/* The output holds the best results so far, by falling score, and is all the state needed: a box
 * that dropped out of it could only suppress boxes that score too low to enter. */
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

/* The best box after `last`, which is -1 at first; -1 if there is none. */
static int next_best(const float *scores, int length, int last, float threshold) {
    int best = -1;
    for (int i = 0; i < length; i++) {
        bool is_later =
            last < 0 || scores[i] < scores[last] || (scores[i] == scores[last] && i > last);
        if (is_later && scores[i] > (best < 0 ? threshold : scores[best]))
            best = i;
    }
    return best;
}

void dnn_reference_nms(const DnnNms *nms, const DnnView *boxes, const DnnView *scores,
                       const DnnView *output) {
    const int *dims = scores->shape.dims;
    DnnNmsList list = {nms, boxes, output, 0, 0};
    for (int line = 0; line < dims[0] * dims[1]; line++) {
        const float *values = scores->data + (ptrdiff_t)line * scores->pitch;
        list.first = list.count;
        for (int box = -1; (box = next_best(values, dims[2], box, nms->threshold)) >= 0;)
            if (!dnn_nms_offer(&list, line / dims[1], line % dims[1], box))
                break;
    }
    dnn_nms_end(&list);
}
