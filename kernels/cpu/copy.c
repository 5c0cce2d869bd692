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

/* Where `count` is a constant, a run is a move or two. */
static inline void copy_runs(const float *from, float *to, DnnCopyAxis rows, size_t count) {
    for (int j = 0; j < rows.count; j++)
        memcpy(to + j * rows.to_step, from + j * rows.from_step, count * sizeof *from);
}

static void copy_matrix(const float *from, float *to, DnnCopyAxis rows, DnnCopyAxis columns) {
    const int run = columns.from_step == 1 && columns.to_step == 1 ? columns.count : 0;
    if (run == 2)
        copy_runs(from, to, rows, 2);
    else if (run == 3)
        copy_runs(from, to, rows, 3);
    else if (run == 4)
        copy_runs(from, to, rows, 4);
    else if (run >= LONG_RUN)
        copy_runs(from, to, rows, run);
    else
        for (int j = 0; j < rows.count; j++)
            for (int i = 0; i < columns.count; i++)
                to[j * rows.to_step + i * columns.to_step] =
                    from[j * rows.from_step + i * columns.from_step];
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
