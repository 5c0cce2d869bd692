/* The selection of candidate rows. */
#include <math.h>

#include "tests/kernels/graphs.h"

#define ROWS 301
#define COLUMNS 7
#define N_SLOTS 3

/* Output 0 is a table of rows, and output 1 a table of columns. */
static const DnnSelection selections[] = {
    {ROWS, {1, 0, 1, ROWS, 1}, 1.5F, {{0, 0, COLUMNS, 1, COLUMNS}, {1, 0, 1, ROWS, 1}}, 2},
    {ROWS, {0, 4, COLUMNS, 1, 3}, 1, {{1, ROWS, 1, ROWS, 4}}, 1},
    {ROWS, {1, 2 * ROWS, 1, ROWS, 5}, -9, {{0, 1, COLUMNS, 2, 3}}, 1},
    {ROWS, {0, 0, COLUMNS, 1, 1}, 9, {{0, 0, COLUMNS, 1, 2}}, 1},
    {ROWS, {0, 6, COLUMNS, 1, 1}, 0, {{0}}, 0},
    {1, {0}, 0, {{0, 5, 0, 1, 63}, {1, 0, 0, 1, 1}, {1, 9, 0, 3, 2}, {0, 0, 0, 1, 1}}, 4},
};
#define N_SELECTIONS ((int)G_N_ELEMENTS(selections))

typedef struct {
    float outputs[2][ROWS * COLUMNS];
} Slot;

static float cell(const Slot *slot, const DnnColumns *columns, int row, int column) {
    return slot->outputs[columns->output]
                        [columns->offset + row * columns->row_step + column * columns->column_step];
}

static GArray *expected_records(const Slot *slot, const DnnSelection *selection) {
    GArray *records = g_array_new(FALSE, FALSE, sizeof(float));
    for (int row = 0; row < selection->rows; row++) {
        int reached = 0;
        for (int c = 0; c < selection->score.count; c++)
            reached += cell(slot, &selection->score, row, c) >= selection->threshold;
        if (selection->score.count && !reached)
            continue;
        g_array_append_vals(records, &(float){(float)row}, 1);
        for (int f = 0; f < selection->n_fields; f++)
            for (int c = 0; c < selection->fields[f].count; c++)
                g_array_append_vals(records, &(float){cell(slot, &selection->fields[f], row, c)},
                                    1);
    }
    return records;
}

/* Eighths are exact in half precision too, and often equal a threshold. */
static void fill_slot(Slot *slot, GRand *random) {
    for (int output = 0; output < 2; output++)
        for (int i = 0; i < ROWS * COLUMNS; i++)
            slot->outputs[output][i] = (float)g_rand_int_range(random, -16, 17) / 8;
    slot->outputs[1][17] = NAN;
}

static void check_selecting(const Check *check, const void *data G_GNUC_UNUSED) {
    const DnnShape shapes[] = {SHAPE(1, ROWS, COLUMNS), SHAPE(1, COLUMNS, ROWS)};
    g_autoptr(DnnRequest) request = check_copying_request(check, shapes, 2, N_SLOTS);
    g_autofree Slot *slots = g_new(Slot, N_SLOTS);
    g_autoptr(GError) error = NULL;
    for (int count = N_SLOTS; count > 0; count--) {
        for (int slot = 0; slot < count; slot++) {
            fill_slot(&slots[slot], check->random);
            for (int i = 0; i < 2 && !error; i++)
                dnn_request_write(request, slot, i, slots[slot].outputs[i], &error);
        }
        DnnCandidates found[N_SLOTS * N_SELECTIONS] = {0};
        if (!error && dnn_request_run(request, count, &error))
            dnn_request_select(request, selections, N_SELECTIONS, found, &error);
        check_succeeded(error);

        for (int i = 0; i < count * N_SELECTIONS; i++) {
            g_autoptr(GArray) expected =
                expected_records(&slots[i / N_SELECTIONS], &selections[i % N_SELECTIONS]);
            g_assert_cmpmem(found[i].records, sizeof(float) * found[i].count * found[i].width,
                            expected->data, sizeof(float) * expected->len);
        }
    }
}

void check_add_selections(const CheckTarget *target) {
    check_add(target, check_selecting, NULL, "select/rows");
}
