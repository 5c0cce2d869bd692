/* Walks an ONNX graph. Shapes are known at every step, so arithmetic on them folds as it is read.
 */
#include "src/import/onnx/onnx.h"

#include <string.h>

#include "src/base/file.h"
#include "src/base/limits.h"

/* The first field of every writer's files: ir_version, a varint. */
#define FIRST_TAG 0x08
#define LEAST_OUTPUTS 3

typedef struct {
    DnnImport *import;
    DnnBuilder *b;
    DnnOnnxStore store;
    int opset;
    GHashTable *initializers; /* Onnx__Tensor, by name */
    GHashTable *values; /* DnnOnnxValue, by name; with no tensor if it depends on a refused node */
} Reader;

static const DnnOnnxOperator *const tables[] = {dnn_onnx_image_operators, dnn_onnx_layer_operators,
                                                dnn_onnx_math_operators, dnn_onnx_shape_operators};

static void list_operators(GHashTable *rows) {
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
        dnn_import_index_rows(rows, tables[i], sizeof *tables[i]);
}

static bool is_standard(const char *domain) {
    return !*domain || strcmp(domain, "ai.onnx") == 0;
}

static void define(Reader *reader, const char *name, DnnOnnxValue value) {
    if (*name)
        g_hash_table_insert(reader->values, (gpointer)name, g_memdup2(&value, sizeof value));
}

static DnnOnnxValue find_value(Reader *reader, const char *name) {
    DnnBuilder *b = reader->b;
    const DnnOnnxValue *known = g_hash_table_lookup(reader->values, name);
    if (known)
        return *known;
    const Onnx__Tensor *stored = g_hash_table_lookup(reader->initializers, name);
    if (!stored)
        return (DnnOnnxValue){
            .tensor = dnn_build_fail(b, DNN_ERROR_INVALID,
                                     "'%s' is read, but nothing before defines it", name)};
    DnnOnnxValue value = {.tensor = dnn_onnx_constant(b, stored, &reader->store),
                          .type = dnn_onnx_type(b, stored->type)};
    if (!b->error)
        define(reader, name, value);
    return value;
}

static void translate(Reader *reader, const Onnx__Node *source, const DnnOnnxOperator *row) {
    DnnBuilder *b = reader->b;
    int n_inputs = (int)source->n_inputs, n_outputs = (int)source->n_outputs;
    g_autofree DnnTensor **in = g_new0(DnnTensor *, n_inputs + 1);
    g_autofree DnnOnnxValue *values = g_new0(DnnOnnxValue, n_inputs + 1);
    g_autofree DnnOnnxValue *out = g_new0(DnnOnnxValue, n_outputs + LEAST_OUTPUTS);
    g_autofree bool *is_read = g_new0(bool, source->n_attributes + 1);
    for (int i = 0; i < n_inputs; i++) {
        if (*source->inputs[i])
            values[i] = find_value(reader, source->inputs[i]);
        in[i] = values[i].tensor;
    }
    for (int i = 0; i < n_outputs; i++)
        out[i].type = row->type ? row->type : values[0].type;
    if (!dnn_import_check_inputs(b, in, n_inputs, row->n_inputs))
        return;

    DnnOnnxNode node = {b,      row,      source, &reader->store, reader->opset, in,
                        values, n_inputs, out,    n_outputs,      is_read};
    out[0].tensor = row->read(&node);
    dnn_onnx_refuse_unread(&node);
    for (int i = 0; i < n_outputs; i++) {
        if (!out[i].tensor && *source->outputs[i])
            dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "output %d", i);
        define(reader, source->outputs[i], out[i]);
    }
}

static bool reads_lost_value(const Reader *reader, const Onnx__Node *source) {
    for (size_t i = 0; i < source->n_inputs; i++) {
        const DnnOnnxValue *value = g_hash_table_lookup(reader->values, source->inputs[i]);
        if (value && !value->tensor)
            return true;
    }
    return false;
}

static void read_node(Reader *reader, const Onnx__Node *source) {
    g_autofree char *kind = is_standard(source->domain)
                                ? g_strdup(source->kind)
                                : g_strconcat(source->domain, ".", source->kind, NULL);
    const DnnOnnxOperator *row = g_hash_table_lookup(reader->import->rows, kind);
    g_autofree char *obstacle = row ? dnn_onnx_screen(source) : NULL;
    if (!row || obstacle) {
        dnn_import_refuse(reader->import, kind, obstacle);
    } else if (!reader->b->error && !reads_lost_value(reader, source)) {
        reader->b->name = *source->name || !source->n_outputs ? source->name : source->outputs[0];
        translate(reader, source, row);
        if (dnn_import_end_node(reader->import, kind))
            return;
    }
    for (size_t i = 0; i < source->n_outputs; i++)
        define(reader, source->outputs[i], (DnnOnnxValue){0});
}

static void read_input(Reader *reader, const Onnx__Port *port) {
    DnnBuilder *b = reader->b;
    const Onnx__TensorType *declared = port->type ? port->type->tensor : NULL;
    if (!declared) {
        dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "input '%s' is not a tensor", port->name);
        return;
    }
    DnnNumber type = dnn_onnx_type(b, declared->element);
    if (type == DNN_NUMBER_BFLOAT16)
        dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "it is bfloat16; expected another type of number");
    DnnShape shape = {.rank = declared->shape ? dnn_lower_rank(b, declared->shape->n_dims) : -1};
    for (int i = 0; i < shape.rank; i++) {
        gint64 size = declared->shape->dims[i]->size;
        shape.dims[i] = size > 0 ? dnn_build_size(b, size) : -1;
    }
    g_prefix_error(&b->error, "input '%s': ", port->name);
    DnnTensor *x =
        dnn_import_add_input(reader->import, port->name, dnn_number_port_type(type), shape);
    define(reader, port->name, (DnnOnnxValue){.tensor = x, .type = type});
}

static void read_graph(Reader *reader, const Onnx__Graph *graph) {
    DnnBuilder *b = reader->b;
    if (graph->n_nodes > DNN_MAX_NODES) {
        dnn_build_fail(b, DNN_ERROR_LIMIT, "the model has %zu nodes; the limit is %d",
                       graph->n_nodes, DNN_MAX_NODES);
        return;
    }
    for (size_t i = 0; i < graph->n_initializers; i++)
        g_hash_table_insert(reader->initializers, graph->initializers[i]->name,
                            graph->initializers[i]);
    for (size_t i = 0; i < graph->n_inputs && !b->error; i++)
        if (!g_hash_table_contains(reader->initializers, graph->inputs[i]->name))
            read_input(reader, graph->inputs[i]);
    for (size_t i = 0; i < graph->n_nodes; i++)
        read_node(reader, graph->nodes[i]);
    for (size_t i = 0; i < graph->n_outputs && !b->error && !reader->import->refused->len; i++) {
        const char *name = graph->outputs[i]->name;
        DnnOnnxValue value = find_value(reader, name);
        dnn_graph_add_output(b->graph, name, dnn_number_port_type(value.type), value.tensor);
    }
}

/* Files from before IR version 3 name no opset. Later ones end with it, so a cut can take it. */
static int find_opset(const Onnx__Model *model) {
    for (size_t i = 0; i < model->n_opsets; i++)
        if (is_standard(model->opsets[i]->domain))
            return (int)CLAMP(model->opsets[i]->version, 1, G_MAXINT);
    return model->n_opsets || model->ir_version < 3;
}

static void read_model(DnnImport *import) {
    Onnx__Model *model = dnn_protobuf_unpack(&import->b, &onnx__model__descriptor, import->data,
                                             import->size, "an ONNX model");
    if (!model)
        return;
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_bytes_unref);
    g_autoptr(GHashTable) initializers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    Reader reader = {import,       &import->b, {import->path, files}, find_opset(model),
                     initializers, values};
    if (model->graph && reader.opset)
        read_graph(&reader, model->graph);
    else
        dnn_build_fail(&import->b, DNN_ERROR_INVALID,
                       "it has no %s: it is not an ONNX model, or is cut short",
                       model->graph ? "opset" : "graph");
    for (size_t i = 0; i < model->n_metadata; i++)
        g_hash_table_insert(import->b.graph->metadata,
                            g_utf8_make_valid(model->metadata[i]->key, -1),
                            g_utf8_make_valid(model->metadata[i]->value, -1));
    dnn_protobuf_free(model);
}

static gboolean recognises(const DnnImport *import) {
    return import->data[0] == FIRST_TAG || dnn_has_extension(import->path, ".onnx");
}

const DnnFormat dnn_format_onnx = {"ONNX", recognises, read_model, list_operators};
