/* A k-d tree over the four edges of the columns. Unlike a grid, it keeps its pace where boxes heap
 * up or differ in size. */
#include "src/tracking/pairs.h"

#include <math.h>
#include <stdbool.h>

#define LEAF_SIZE 16
/* What all rows together may keep, within the limits for one row. */
#define PAIRS_IN_ALL 16384

typedef float Edges __attribute__((vector_size(16), aligned(4)));

typedef struct {
    Edges edges;
    DnnBox area;
    int index;
} Column;

typedef struct {
    Edges least, most;
    DnnBox area; /* around those of its columns */
    int first, count;
    int children; /* the first of two nodes; 0 until a search has split it */
} Node;

typedef struct {
    float distance;
    int column;
} Neighbour;

typedef struct {
    Column *columns;
    Node *nodes;
    int n_nodes;
    DnnBox box;                               /* of the row in hand */
    Neighbour nearest[DNN_MAX_PAIRS_PER_ROW]; /* the farthest last */
    int n_nearest, capacity;
} Search;

static Edges edges_of(DnnBox box) {
    return (Edges){box.x0, box.y0, box.x1, box.y1};
}

static Edges lesser(Edges a, Edges b) {
    for (int i = 0; i < 4; i++)
        a[i] = MIN(a[i], b[i]);
    return a;
}

static Edges greater(Edges a, Edges b) {
    for (int i = 0; i < 4; i++)
        a[i] = MAX(a[i], b[i]);
    return a;
}

static void add_node(Search *search, int first, int count) {
    Edges far = {INFINITY, INFINITY, INFINITY, INFINITY};
    Edges least = far, most = -far, area_least = far, area_most = -far;
    for (const Column *at = search->columns + first; at < search->columns + first + count; at++) {
        least = lesser(at->edges, least);
        most = greater(at->edges, most);
        area_least = lesser(edges_of(at->area), area_least);
        area_most = greater(edges_of(at->area), area_most);
    }
    DnnBox area = {area_least[0], area_least[1], area_most[2], area_most[3]};
    search->nodes[search->n_nodes++] = (Node){least, most, area, first, count, 0};
}

/* At the middle of the edge that varies most. */
static void split(Search *search, Node *node) {
    Edges range = node->most - node->least;
    int edge = 0;
    for (int i = 1; i < 4; i++)
        edge = range[i] > range[edge] ? i : edge;
    float middle = node->least[edge] + range[edge] / 2;
    Column *columns = search->columns + node->first;
    int below = 0;
    for (int i = 0; i < node->count; i++) {
        Column column = columns[i];
        columns[i] = columns[below];
        columns[below] = column;
        below += column.edges[edge] < middle;
    }
    if (below == 0 || below == node->count)
        below = node->count / 2;
    node->children = search->n_nodes;
    add_node(search, node->first, below);
    add_node(search, node->first + below, node->count - below);
}

static bool meet(DnnBox a, DnnBox b) {
    return (a.x0 < b.x1) & (b.x0 < a.x1) & (a.y0 < b.y1) & (b.y0 < a.y1);
}

/* The squared distance from the row to the nearest edges within these bounds. */
static inline float distance_to(const Search *search, Edges least, Edges most) {
    Edges edges = edges_of(search->box);
    Edges gap = edges - lesser(greater(edges, least), most);
    gap *= gap;
    return gap[0] + gap[1] + gap[2] + gap[3];
}

static bool is_near_enough(const Search *search, float distance) {
    return search->n_nearest < search->capacity ||
           distance < search->nearest[search->capacity - 1].distance;
}

static void consider(Search *search, const Column *column) {
    float distance = distance_to(search, column->edges, column->edges);
    if (!is_near_enough(search, distance))
        return;
    search->n_nearest += search->n_nearest < search->capacity;
    Neighbour *at = &search->nearest[search->n_nearest - 1];
    for (; at > search->nearest && at[-1].distance > distance; at--)
        at[0] = at[-1];
    *at = (Neighbour){distance, column->index};
}

/* NOLINTNEXTLINE(misc-no-recursion): each level halves a range of floats, or a count. */
static void visit(Search *search, Node *node, float distance) {
    if (!meet(search->box, node->area) || !is_near_enough(search, distance))
        return;
    if (node->count <= LEAF_SIZE) {
        for (int i = node->first; i < node->first + node->count; i++)
            if (meet(search->box, search->columns[i].area))
                consider(search, &search->columns[i]);
        return;
    }
    if (!node->children)
        split(search, node);
    Node *children = &search->nodes[node->children];
    float distances[] = {distance_to(search, children[0].least, children[0].most),
                         distance_to(search, children[1].least, children[1].most)};
    int nearer = distances[1] < distances[0];
    visit(search, &children[nearer], distances[nearer]);
    visit(search, &children[!nearer], distances[!nearer]);
}

void dnn_pairs_find(const DnnBox *rows, int n_rows, const DnnBox *columns, const DnnBox *areas,
                    int n_columns, GArray *pairs) {
    g_array_set_size(pairs, 0);
    if (!n_rows || !n_columns)
        return;
    Search search = {
        .columns = g_new(Column, n_columns),
        .nodes = g_new(Node, 2 * (gsize)n_columns),
        .capacity = CLAMP(PAIRS_IN_ALL / n_rows, DNN_MIN_PAIRS_PER_ROW, DNN_MAX_PAIRS_PER_ROW)};
    for (int i = 0; i < n_columns; i++)
        search.columns[i] = (Column){edges_of(columns[i]), areas[i], i};
    add_node(&search, 0, n_columns);
    for (int row = 0; row < n_rows; row++) {
        search.box = rows[row];
        search.n_nearest = 0;
        visit(&search, search.nodes, 0);
        DnnPair found[DNN_MAX_PAIRS_PER_ROW];
        for (int i = 0; i < search.n_nearest; i++)
            found[i] = (DnnPair){row, search.nearest[i].column, 0};
        g_array_append_vals(pairs, found, search.n_nearest);
    }
    g_free(search.columns);
    g_free(search.nodes);
}
