#include "src/model/decoders/outputs.h"

#include <math.h>

#include "src/base/shape.h"

DnnOutputRef dnn_output_read(DnnKeys *keys, const char *key, int fallback) {
    if (dnn_keys_is_string(keys, key))
        return (DnnOutputRef){.index = -1, .name = g_intern_string(dnn_keys_string(keys, key, ""))};
    return (DnnOutputRef){.index = dnn_keys_int(keys, key, fallback, 0, 1000)};
}

static char *describe_outputs(const DnnGraph *graph) {
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < graph->outputs->len; i++) {
        const DnnPort *port = dnn_graph_output(graph, i);
        g_autofree char *shape = dnn_shape_to_string(&port->shape);
        g_autofree char *name = g_utf8_make_valid(port->name, -1);
        g_string_append_printf(text, "%s%u \"%s\" %s", i ? ", " : "", i, name, shape);
    }
    return g_string_free(text, FALSE);
}

gboolean dnn_output_bind(DnnOutputRef *ref, const DnnGraph *graph, GError **error) {
    for (guint i = 0; ref->name && i < graph->outputs->len; i++)
        if (g_str_equal(dnn_graph_output(graph, i)->name, ref->name))
            ref->index = (int)i;
    if (ref->name ? ref->index < 0 : ref->index >= (int)graph->outputs->len) {
        g_autofree char *outputs = describe_outputs(graph);
        g_autofree char *number = g_strdup_printf("%d", ref->index);
        return dnn_fail(error, DNN_ERROR_INVALID, "%s has no output %s; its outputs are %s",
                        graph->name, ref->name ? ref->name : number, outputs);
    }
    if (ref->index >= 0)
        ref->count = (int)dnn_shape_count(&dnn_graph_output(graph, ref->index)->shape);
    return TRUE;
}

int dnn_output_long_axes(const DnnGraph *graph, int output) {
    const DnnShape *shape = &dnn_graph_output(graph, output)->shape;
    int count = 0;
    for (int i = 0; i < shape->rank; i++)
        count += shape->dims[i] > 1;
    return count;
}

static bool takes_more(const DnnSelection *selection) {
    return selection->rows == 1 && !selection->score.count && selection->n_fields < DNN_MAX_FIELDS;
}

/* Outputs share selections, since each costs a device a launch and a transfer. */
void dnn_output_take(DnnOutputRef *ref, DnnDecoder *decoder) {
    if (ref->index < 0)
        return;
    if (!decoder->n_selections || !takes_more(&decoder->selections[decoder->n_selections - 1]))
        decoder->selections[decoder->n_selections++] = (DnnSelection){.rows = 1};
    ref->selection = decoder->n_selections - 1;
    DnnSelection *selection = &decoder->selections[ref->selection];
    for (int i = 0; i < selection->n_fields; i++)
        ref->offset += selection->fields[i].count;
    selection->fields[selection->n_fields++] = (DnnColumns){ref->index, 0, 0, 1, ref->count};
}

const float *dnn_output_values(const DnnOutputRef *ref, const DnnCandidates *candidates) {
    return dnn_candidate_fields(&candidates[ref->selection], 0) + ref->offset;
}

gboolean dnn_decoder_reject(const DnnDecoder *decoder, const DnnGraph *graph, GError **error,
                            const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *expected = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *outputs = describe_outputs(graph);
    return dnn_fail(error, DNN_ERROR_INVALID,
                    "the outputs of %s are %s, but the %s decoder expects %s", graph->name, outputs,
                    decoder->type->name, expected);
}

DnnTableLayout dnn_table_layout_read(DnnKeys *keys) {
    static const char *const layouts[] = {"auto", "rows", "columns", NULL};
    return dnn_keys_choice(keys, "layout", layouts, DNN_TABLE_AUTO);
}

DnnTable dnn_table_of(const DnnGraph *graph, int output, bool transposed) {
    const DnnShape *shape = &dnn_graph_output(graph, output)->shape;
    int last = dnn_shape_channels(shape);
    int rest = (int)(dnn_shape_count(shape) / last);
    return (DnnTable){output, transposed ? last : rest, transposed ? rest : last, transposed};
}

DnnColumns dnn_table_columns(DnnTable table, int first, int count) {
    return table.transposed ? (DnnColumns){table.output, first * table.rows, 1, table.rows, count}
                            : (DnnColumns){table.output, first, table.width, 1, count};
}

DnnMapLayout dnn_map_layout_read(DnnKeys *keys) {
    static const char *const layouts[] = {"auto", "nchw", "nhwc", NULL};
    return dnn_keys_choice(keys, "layout", layouts, DNN_MAP_AUTO);
}

/* Strides round a map's sides, so this allows one cell. */
static bool has_proportions(const DnnMap *map, const DnnGraph *graph) {
    const int *dims = dnn_graph_input(graph, 0)->tensor->shape.dims;
    double stride = fmin((double)dims[1] / map->height, (double)dims[2] / map->width);
    return dims[1] / stride - map->height <= 1 && dims[2] / stride - map->width <= 1;
}

bool dnn_map_of(DnnMap *map, const DnnGraph *graph, int output, DnnMapLayout layout) {
    const DnnShape *shape = &dnn_graph_output(graph, output)->shape;
    if (shape->rank < 3 || shape->rank > 4 || (shape->rank == 4 && shape->dims[0] != 1))
        return false;
    const int *d = shape->dims + shape->rank - 3;
    DnnMap planes = {d[2], d[1], d[0], 1, (size_t)d[1] * d[2]};
    DnnMap pixels = {d[1], d[0], d[2], d[2], 1};
    bool is_planar = layout == DNN_MAP_NCHW || (shape->rank == 3 && d[0] == 1);
    if (layout == DNN_MAP_AUTO && !is_planar) {
        is_planar = has_proportions(&planes, graph);
        if (is_planar == has_proportions(&pixels, graph))
            is_planar = dnn_graph_input(graph, 0)->channels_first;
    }
    *map = is_planar ? planes : pixels;
    return map->width > 1 && map->height > 1;
}

DnnBox dnn_map_area(const DnnMap *map, const DnnDecoder *decoder, DnnPixelBox cells) {
    float x = (float)decoder->width / (float)map->width;
    float y = (float)decoder->height / (float)map->height;
    return (DnnBox){(float)cells.x * x, (float)cells.y * y, (float)(cells.x + cells.width) * x,
                    (float)(cells.y + cells.height) * y};
}
