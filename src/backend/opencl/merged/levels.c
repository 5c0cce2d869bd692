#include "src/backend/opencl/merged/levels.h"

typedef struct {
    size_t start, end;
} Range;

static bool meet(Range a, Range b) {
    return a.start < b.end && b.start < a.end;
}

static Range memory_of(const DnnClTensor *t) {
    return (Range){t->place.start, t->place.start + t->place.size};
}

static size_t pitch_bytes(const DnnClTensor *t) {
    return (size_t)t->place.pitch * t->element_size;
}

static size_t row_bytes(const DnnClTensor *t) {
    return (size_t)t->channels * t->element_size;
}

static Range extent_of(const DnnClTensor *t) {
    return (Range){t->place.offset,
                   t->place.offset + (t->rows - 1) * pitch_bytes(t) + row_bytes(t)};
}

/* For tensors of one pitch: whether the rows of `b` all lie in the gaps between those of `a`. */
static bool lies_between(const DnnClTensor *a, const DnnClTensor *b) {
    size_t shift = (b->place.offset - a->place.offset) % pitch_bytes(a);
    return shift >= row_bytes(a) && shift + row_bytes(b) <= pitch_bytes(a);
}

static bool overlap(const DnnClTensor *a, const DnnClTensor *b) {
    if (a->constant || b->constant || a->unused || b->unused || !meet(memory_of(a), memory_of(b)))
        return false;
    /* Only within the same memory do two tensors lie alike in every slot. */
    if (a->place.start != b->place.start || a->place.size != b->place.size)
        return true;
    bool interleave = pitch_bytes(a) == pitch_bytes(b) &&
                      (a->place.offset < b->place.offset ? lies_between(a, b) : lies_between(b, a));
    return meet(extent_of(a), extent_of(b)) && !interleave;
}

static bool is_written(const DnnClStep *step, guint index) {
    return index == 0 || dnn_cl_step_tensor(step, index)->is_scratch;
}

static bool conflict(const DnnClStep *a, const DnnClStep *b) {
    for (guint i = 0; i < a->tensors->len; i++)
        for (guint j = 0; j < b->tensors->len; j++)
            if ((is_written(a, i) || is_written(b, j)) &&
                overlap(dnn_cl_step_tensor(a, i), dnn_cl_step_tensor(b, j)))
                return true;
    return false;
}

void dnn_cl_assign_levels(DnnClStep *const *steps, guint count, int *levels) {
    for (guint i = 0; i < count; i++) {
        levels[i] = 0;
        for (guint before = i; before-- > 0;)
            if (levels[before] >= levels[i] && conflict(steps[before], steps[i]))
                levels[i] = levels[before] + 1;
    }
}
