/* Shortest augmenting paths with prices on the columns (the Hungarian method). A search reaches
 * only the rows that compete for a column, so objects far apart cost nothing more than alone. */
#include "src/tracking/assignment.h"

#include <stdbool.h>

typedef struct {
    int owner; /* a row, or -1 */
    double price;
    float gain; /* of its pair with the owner */
    /* In the search that started from row `reached_from` - 1: */
    int reached_from;
    bool settled;
    double loss;
    const DnnPair *way; /* the pair by which it is reached with that loss */
} Column;

typedef struct {
    const DnnPair *pairs;
    int *starts; /* of each row's pairs */
    int *chosen;
    Column *columns;
    int *reached; /* columns; the settled ones first */
    int n_reached, n_settled;
    /* The row that is cheapest to leave without a column. */
    int quitter;
    double quitting_loss;
} Solver;

/* `loss` is what the path has lost once `row` has given up its column. */
static void expand(Solver *solver, int start, int row, double loss) {
    if (solver->quitter < 0 || loss < solver->quitting_loss) {
        solver->quitter = row;
        solver->quitting_loss = loss;
    }
    for (int i = solver->starts[row]; i < solver->starts[row + 1]; i++) {
        const DnnPair *pair = &solver->pairs[i];
        Column *column = &solver->columns[pair->column];
        double through = loss - pair->gain + column->price;
        if (column->reached_from != start + 1) {
            column->reached_from = start + 1;
            column->settled = false;
            solver->reached[solver->n_reached++] = pair->column;
        } else if (column->settled || through >= column->loss) {
            continue;
        }
        column->loss = through;
        column->way = pair;
    }
}

/* NULL if leaving a row without a column loses less. */
static Column *settle_nearest(Solver *solver) {
    int nearest = -1;
    double least = solver->quitting_loss;
    for (int i = solver->n_settled; i < solver->n_reached; i++) {
        const Column *column = &solver->columns[solver->reached[i]];
        /* Among equals, a free column ends the search. */
        if (column->loss < least || (column->loss == least && column->owner < 0)) {
            least = column->loss;
            nearest = i;
        }
    }
    if (nearest < 0)
        return NULL;
    int index = solver->reached[nearest];
    solver->reached[nearest] = solver->reached[solver->n_settled];
    solver->reached[solver->n_settled++] = index;
    solver->columns[index].settled = true;
    return &solver->columns[index];
}

/* Hands each column of the path that ends at `index` to the row that reached it. */
static void augment(Solver *solver, int index) {
    while (index >= 0) {
        Column *column = &solver->columns[index];
        column->owner = column->way->row;
        column->gain = column->way->gain;
        index = solver->chosen[column->owner];
        solver->chosen[column->owner] = column->way->column;
    }
}

static void add_row(Solver *solver, int row) {
    solver->n_reached = solver->n_settled = 0;
    solver->quitter = -1;
    expand(solver, row, row, 0);
    Column *end = NULL;
    while ((end = settle_nearest(solver)) && end->owner >= 0)
        expand(solver, row, end->owner, end->loss + end->gain - end->price);

    double loss = end ? end->loss : solver->quitting_loss;
    for (int i = 0; i < solver->n_settled; i++) {
        Column *column = &solver->columns[solver->reached[i]];
        column->price += loss - column->loss;
    }
    int last = end ? end->way->column : solver->chosen[solver->quitter];
    if (!end)
        solver->chosen[solver->quitter] = -1;
    augment(solver, last);
}

void dnn_assign(const DnnPair *pairs, int n_pairs, int n_rows, int n_columns, int *chosen) {
    for (int row = 0; row < n_rows; row++)
        chosen[row] = -1;
    if (!n_pairs)
        return;
    g_autofree int *starts = g_new0(int, n_rows + 1);
    g_autofree int *reached = g_new(int, n_columns);
    g_autofree Column *columns = g_new(Column, n_columns);
    for (int i = 0; i < n_pairs; i++)
        starts[pairs[i].row + 1]++;
    for (int row = 0; row < n_rows; row++)
        starts[row + 1] += starts[row];
    for (int i = 0; i < n_columns; i++)
        columns[i] = (Column){.owner = -1};

    Solver solver = {pairs, starts, chosen, columns, reached, 0, 0, 0, 0};
    for (int row = 0; row < n_rows; row++)
        if (starts[row] < starts[row + 1])
            add_row(&solver, row);
}
