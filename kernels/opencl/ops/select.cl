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
