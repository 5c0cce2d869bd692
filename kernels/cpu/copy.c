#include "kernels/cpu/copy.h"

#include <string.h>

/* Shorter runs are not worth a call to memcpy(). */
#define LONG_RUN 8

/* Drops axes of one element and joins those that continue each other, so that the inner loops are
 * long. Leaves at least one axis. */
static DnnCopy simplified(const DnnCopy *copy) {
    DnnCopy result = {copy->from, copy->to, 0, {{1, 1, 1}}};
    for (int i = 0; i < copy->rank; i++) {
        DnnCopyAxis axis = copy->axes[i];
        if (axis.count == 1)
            continue;
        const DnnCopyAxis *outer = result.rank ? &result.axes[result.rank - 1] : NULL;
        if (outer && outer->from_step == axis.from_step * axis.count &&
            outer->to_step == axis.to_step * axis.count) {
            axis.count *= outer->count;
            result.rank--;
        }
        result.axes[result.rank++] = axis;
    }
    result.rank = dnn_max(result.rank, 1);
    return result;
}

static void copy_matrix(const float *from, float *to, DnnCopyAxis rows, DnnCopyAxis columns) {
    const bool runs = columns.from_step == 1 && columns.to_step == 1 && columns.count >= LONG_RUN;
    for (int j = 0; j < rows.count; j++) {
        const float *source = from + j * rows.from_step;
        float *target = to + j * rows.to_step;
        if (runs)
            memcpy(target, source, (size_t)columns.count * sizeof *source);
        else
            for (int i = 0; i < columns.count; i++)
                target[i * columns.to_step] = source[i * columns.from_step];
    }
}

void dnn_copy(const DnnCopy *copy, int part, int parts) {
    DnnCopy share = simplified(copy);
    DnnCopyAxis *axes = share.axes;
    const ptrdiff_t first = (ptrdiff_t)((int64_t)axes[0].count * part / parts);
    axes[0].count = (int)((int64_t)axes[0].count * (part + 1) / parts - first);

    const int outer = dnn_max(0, share.rank - 2);
    const DnnCopyAxis rows = share.rank > 1 ? axes[outer] : (DnnCopyAxis){.count = 1};
    ptrdiff_t matrices = 1;
    for (int i = 0; i < outer; i++)
        matrices *= axes[i].count;
    for (ptrdiff_t matrix = 0; matrix < matrices; matrix++) {
        ptrdiff_t from = first * axes[0].from_step;
        ptrdiff_t to = first * axes[0].to_step;
        ptrdiff_t rest = matrix;
        for (int i = outer - 1; i >= 0; i--) {
            from += rest % axes[i].count * axes[i].from_step;
            to += rest % axes[i].count * axes[i].to_step;
            rest /= axes[i].count;
        }
        copy_matrix(share.from + from, share.to + to, rows, axes[share.rank - 1]);
    }
}
