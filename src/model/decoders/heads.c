#include "src/model/decoders/heads.h"

#define MOST_PER_CELL 3

static DnnHead empty_head(const DnnDecoder *decoder, int stride) {
    return (DnnHead){.stride = stride,
                     .columns = (decoder->width + stride - 1) / stride,
                     .rows = (decoder->height + stride - 1) / stride};
}

static bool has_sides(const DnnHead *head, const int *dims) {
    return dims[0] == head->rows && dims[1] == head->columns;
}

/* The output is 1xAxHxWxC, 1xCxHxW, 1xHxWxC, or a table with up to MOST_PER_CELL rows for a cell.
 */
static bool add_part(DnnHead *head, const DnnGraph *graph, int output) {
    const DnnShape *shape = &dnn_graph_output(graph, output)->shape;
    DnnTable table = dnn_table_of(graph, output, false);
    int cells = head->rows * head->columns;
    bool is_planar =
        shape->rank == 4 && has_sides(head, shape->dims + 2) &&
        (!has_sides(head, shape->dims + 1) || dnn_graph_input(graph, 0)->channels_first);
    if (is_planar)
        table = (DnnTable){output, cells, shape->dims[1], true};
    else if (shape->rank > 3 && !has_sides(head, shape->dims + shape->rank - 3))
        return false;
    int per_cell = table.rows / cells;
    if (table.rows % cells || (shape->rank < 5 && per_cell > MOST_PER_CELL) ||
        head->n_parts == DNN_MAX_HEAD_PARTS || (head->n_parts && per_cell != head->per_cell))
        return false;
    head->per_cell = per_cell;
    head->anchors_first = shape->rank == 5;
    head->parts[head->n_parts++] = dnn_table_columns(table, 0, table.width);
    return true;
}

static int find_separate(DnnHead *heads, int n_heads, const DnnGraph *graph) {
    for (guint output = 0; output < graph->outputs->len; output++) {
        int i = 0;
        while (i < n_heads && !add_part(&heads[i], graph, (int)output))
            i++;
        if (i == n_heads)
            return 0;
    }
    int n_used = 0;
    for (int i = 0; i < n_heads; i++)
        if (heads[i].n_parts)
            heads[n_used++] = heads[i];
    return n_used;
}

/* One table with a row for each cell of the first two or more grids. */
static int find_joined(DnnHead *heads, int n_heads, const DnnGraph *graph) {
    DnnTable table = dnn_table_of(graph, 0, false);
    for (int i = 0, first = 0; i < n_heads && first < table.rows; i++) {
        heads[i].per_cell = heads[i].n_parts = 1;
        heads[i].is_joined = true;
        heads[i].parts[0] = dnn_table_columns(table, 0, table.width);
        heads[i].parts[0].offset = first * table.width;
        first += heads[i].rows * heads[i].columns;
        if (first == table.rows && i > 0)
            return i + 1;
    }
    return 0;
}

int dnn_find_heads(const DnnDecoder *decoder, const DnnGraph *graph, const DnnAnchors *given,
                   DnnHead heads[DNN_MAX_GRIDS]) {
    static const int usual[] = {8, 16, 32, 64, 128};
    int count = given->n_grids ? given->n_grids : (int)G_N_ELEMENTS(usual);
    for (int i = 0; i < count; i++)
        heads[i] = empty_head(decoder, given->n_grids ? given->grids[i].stride : usual[i]);
    bool is_one_table =
        graph->outputs->len == 1 && count > 1 && dnn_graph_output(graph, 0)->shape.rank <= 3;
    int found = (is_one_table ? find_joined : find_separate)(heads, count, graph);
    return given->n_grids && found != count ? 0 : found;
}
