/* The sparse search and assignment against trying everything. */
#include "src/tracking/assignment.h"

#include "src/results/box.h"

#define SIDE 7

/* By the best sum for each set of used columns. */
static double best_sum(float gains[SIDE][SIDE], int n_rows) {
    double best[1 << SIDE] = {0};
    for (int row = 0; row < n_rows; row++)
        for (int used = (1 << SIDE) - 1; used > 0; used--)
            for (int column = 0; column < SIDE; column++)
                if (used >> column & 1)
                    best[used] = MAX(best[used], best[used ^ 1 << column] + gains[row][column]);
    return best[(1 << SIDE) - 1];
}

static void assignment_is_optimal(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 3000; round++) {
        int n_rows = g_rand_int_range(random, 0, SIDE + 1);
        int n_columns = g_rand_int_range(random, 0, SIDE + 1);
        double density = g_rand_double(random);
        int levels = round % 2 ? 3 : 1000; /* few levels make ties */
        float gains[SIDE][SIDE] = {0};
        DnnPair pairs[SIDE * SIDE];
        int n_pairs = 0;
        for (int i = 0; i < n_rows * n_columns; i++) {
            DnnPair pair = {i / n_columns, i % n_columns,
                            (float)g_rand_int_range(random, 1, levels + 1) / (float)levels};
            if (g_rand_double(random) >= density)
                continue;
            gains[pair.row][pair.column] = pair.gain;
            pairs[n_pairs++] = pair;
        }
        int chosen[SIDE];
        dnn_assign(pairs, n_pairs, n_rows, n_columns, chosen);
        double sum = 0;
        int used = 0;
        for (int row = 0; row < n_rows; row++) {
            if (chosen[row] < 0)
                continue;
            g_assert_true(gains[row][chosen[row]] > 0 && !(used >> chosen[row] & 1));
            used |= 1 << chosen[row];
            sum += gains[row][chosen[row]];
        }
        g_assert_cmpfloat_with_epsilon(sum, best_sum(gains, n_rows), 1e-5);
    }
}

static void scatter(DnnBox *boxes, int count, GRand *random) {
    for (int i = 0; i < count; i++) {
        float x = (float)g_rand_double_range(random, -100, 1000);
        float y = (float)g_rand_double_range(random, -100, 600);
        float size = (float)g_rand_double_range(random, 1, i % 20 ? 60 : 700);
        boxes[i] = (DnnBox){x, y, x + size, y + size / 2};
    }
}

static void every_meeting_pair_is_found_once(void) {
    enum { MOST = 60 };
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(DnnPair));
    for (int count = 0; count <= MOST; count++) {
        DnnBox rows[MOST];
        DnnBox columns[MOST];
        int found[MOST][MOST] = {0};
        scatter(rows, MOST, random);
        scatter(columns, count, random);
        dnn_pairs_find(rows, MOST, columns, columns, count, pairs);
        for (guint i = 0; i < pairs->len; i++)
            found[g_array_index(pairs, DnnPair, i).row][g_array_index(pairs, DnnPair, i).column]++;
        for (int row = 0; row < MOST; row++)
            for (int column = 0; column < count; column++)
                g_assert_cmpint(found[row][column], ==,
                                dnn_box_overlap(rows[row], columns[column]) > 0);
    }
}

static void a_heap_keeps_the_nearest(void) {
    enum { COUNT = 500 };
    DnnBox columns[COUNT];
    for (int i = 0; i < COUNT; i++)
        columns[i] = (DnnBox){(float)(COUNT - 1 - i), 0, (float)(2 * COUNT - 1 - i), 9};
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(DnnPair));
    dnn_pairs_find(&columns[COUNT - 1], 1, columns, columns, COUNT, pairs);
    g_assert_cmpuint(pairs->len, ==, DNN_MAX_PAIRS_PER_ROW);
    for (guint i = 0; i < pairs->len; i++)
        g_assert_cmpint(g_array_index(pairs, DnnPair, i).column, >=, COUNT - DNN_MAX_PAIRS_PER_ROW);
}

static void a_crowd_keeps_few_pairs_and_the_right_ones(void) {
    enum { COUNT = 5000 };
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    g_autofree DnnBox *boxes = g_new(DnnBox, COUNT);
    scatter(boxes, COUNT, random);
    g_autoptr(GArray) pairs = g_array_new(FALSE, FALSE, sizeof(DnnPair));
    dnn_pairs_find(boxes, COUNT, boxes, boxes, COUNT, pairs);
    g_assert_cmpuint(pairs->len, <=, (gsize)COUNT * DNN_MIN_PAIRS_PER_ROW);
    int n_own = 0;
    for (guint i = 0; i < pairs->len; i++)
        n_own += g_array_index(pairs, DnnPair, i).row == g_array_index(pairs, DnnPair, i).column;
    g_assert_cmpint(n_own, ==, COUNT);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/assignment/optimal", assignment_is_optimal);
    g_test_add_func("/pairs/all", every_meeting_pair_is_found_once);
    g_test_add_func("/pairs/heap", a_heap_keeps_the_nearest);
    g_test_add_func("/pairs/crowd", a_crowd_keeps_few_pairs_and_the_right_ones);
    return g_test_run();
}
