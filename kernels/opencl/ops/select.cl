/* Gathers the rows of a DnnSelection, from all slots, into one list of records. A record starts
 * with slot * rows + row, as an int. */

#include "driver/tensor.cl"

typedef struct {
    int offset, row_step, column_step, count;
} Columns;

typedef struct {
    int rows, width;
    float threshold;
    Columns score, fields[4];
} Selection;

#define ARGUMENTS                                                                                  \
    TENSOR(score), TENSOR(a), TENSOR(b), TENSOR(c), TENSOR(d), Selection selection,                \
        __global int *list

/* Word 0 of the list counts its records. */
#define RECORD(i) (list + 1 + (size_t)(i)*selection.width)

INLINE float cell(Tensor t, Columns columns, int row, int column) {
    return load1(t, columns.offset + row * columns.row_step + column * columns.column_step);
}

INLINE __global int *copy_field(__global int *to, Tensor t, Columns columns, int row) {
    for (int column = 0; column < columns.count; column++)
        to[column] = as_int(cell(t, columns, row, column));
    return to + columns.count;
}

/* A work-item per row. The records come in any order. */
KERNEL select_some(ARGUMENTS) {
    int row = get_global_id(0);
    if (row >= selection.rows)
        return;
    float best = NAN;
#pragma unroll 4
    for (int column = 0; column < selection.score.count; column++)
        best = fmax(best, cell(OPEN(score, 0), selection.score, row, column));
    if (!(best >= selection.threshold))
        return;
    __global int *to = RECORD(atomic_inc(list));
    *to++ = get_global_id(2) * selection.rows + row;
    to = copy_field(to, OPEN(a, 1), selection.fields[0], row);
    to = copy_field(to, OPEN(b, 2), selection.fields[1], row);
    to = copy_field(to, OPEN(c, 3), selection.fields[2], row);
    copy_field(to, OPEN(d, 4), selection.fields[3], row);
}

/* A work-item per word of the list, whose length the host knows. */
KERNEL select_all(ARGUMENTS) {
    int row = get_global_id(0) / selection.width;
    int word = get_global_id(0) % selection.width;
    if (row >= selection.rows)
        return;
    int record = get_global_id(2) * selection.rows + row;
    Tensor fields[4] = {OPEN(a, 1), OPEN(b, 2), OPEN(c, 3), OPEN(d, 4)};
    int value = record, column = word - 1;
    UNROLL for (int f = 0; f < 4; f++) {
        if (column >= 0 && column < selection.fields[f].count)
            value = as_int(cell(fields[f], selection.fields[f], row, column));
        column -= selection.fields[f].count;
    }
    RECORD(record)[word] = value;
}

/* A work-group per row: see DnnBestField. */
KERNEL select_best(ARGUMENTS) {
    __local float values[GROUP];
    __local int columns[GROUP];
    int item = get_local_id(0), row = get_group_id(0), best = 0;
    Tensor scores = OPEN(score, 0);
    float highest = -INFINITY, sum = 0;
    for (int column = item; column < selection.score.count; column += GROUP) {
        float value = cell(scores, selection.score, row, column);
        best = value > highest ? column : best;
        highest = fmax(highest, value);
    }
    values[item] = highest;
    columns[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < GROUP; i++) {
        if (values[i] > highest || (values[i] == highest && columns[i] < best)) {
            highest = values[i];
            best = columns[i];
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int column = item; column < selection.score.count; column += GROUP)
        sum += fmax(exp(cell(scores, selection.score, row, column) - highest), 0.0f);
    values[item] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item > 0)
        return;
    for (int i = 1; i < GROUP; i++)
        sum += values[i];
    int record = get_global_id(2) * selection.rows + row;
    vstore4((int4)(record, as_int3((float3)(best, highest, 1 / sum))), 0, RECORD(record));
}
