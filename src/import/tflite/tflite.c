/* Walks a TFLite model's first subgraph. Declared shapes are ignored but for the inputs', since
 * converters leave placeholders there. */
#include "src/import/tflite/tflite.h"

#include <string.h>

#include "src/base/limits.h"

enum { MODEL_CODES = 1, MODEL_SUBGRAPHS, MODEL_BUFFERS = 4 };
enum { SUBGRAPH_TENSORS, SUBGRAPH_INPUTS, SUBGRAPH_OUTPUTS, SUBGRAPH_OPERATORS };
enum { CODE_SMALL, CODE_CUSTOM_NAME, CODE_LARGE = 3 };
enum {
    OPERATOR_CODE,
    OPERATOR_INPUTS,
    OPERATOR_OUTPUTS,
    OPERATOR_OPTIONS = 4,
    OPERATOR_CUSTOM_OPTIONS
};

#define CUSTOM_CODE 32

typedef struct {
    DnnTensor *tensor;
    bool is_lost;     /* it depends on an unsupported operator */
    const char *role; /* of a result of the detection operator: its key in the metadata */
} Value;

typedef struct {
    DnnImport *import;
    DnnBuilder *b;
    DnnFlatVector codes, buffers, tensors;
    Value *values; /* by tensor index, and one more for indices out of range */
} Reader;

static const char *const roles[DNN_TFLITE_N_DETECTION_RESULTS] = {"output.boxes", "output.classes",
                                                                  "output.scores", "output.count"};

static void list_operators(GHashTable *rows) {
    dnn_import_index_rows(rows, dnn_tflite_image_operators, sizeof(DnnTfliteOperator));
    dnn_import_index_rows(rows, dnn_tflite_math_operators, sizeof(DnnTfliteOperator));
    dnn_import_index_rows(rows, dnn_tflite_shape_operators, sizeof(DnnTfliteOperator));
}

static char *operator_kind(const Reader *reader, DnnFlatTable entry) {
    DnnFlatTable table = dnn_flat_table_at(reader->codes, dnn_flat_int(entry, OPERATOR_CODE, 0));
    int code = MAX(dnn_flat_byte(table, CODE_SMALL), dnn_flat_int(table, CODE_LARGE, 0));
    if (code == CUSTOM_CODE) {
        g_autofree char *name = dnn_flat_string(table, CODE_CUSTOM_NAME);
        return g_strconcat("custom:", name, NULL);
    }
    const char *name = dnn_tflite_builtin_name(code);
    return name ? g_strdup(name) : g_strdup_printf("builtin %d", code);
}

static Value *value_at(const Reader *reader, int index) {
    return &reader->values[MIN((guint32)index, reader->tensors.length)];
}

static DnnFlatTable tensor_at(const Reader *reader, DnnFlatVector indices, guint32 slot) {
    return dnn_flat_table_at(reader->tensors, dnn_flat_int_at(indices, slot));
}

static DnnTensor *find_tensor(Reader *reader, int index) {
    DnnFlatTable table = dnn_flat_table_at(reader->tensors, index);
    DnnTensor *tensor = value_at(reader, index)->tensor;
    if (!tensor)
        tensor = dnn_tflite_constant(reader->b, table, reader->buffers);
    if (!tensor)
        return dnn_build_fail(reader->b, DNN_ERROR_INVALID,
                              "tensor %d is read before it is written", index);
    if (!reader->b->error)
        value_at(reader, index)->tensor = tensor;
    return tensor;
}

static DnnTensor *clamp_to_range(DnnBuilder *b, DnnFlatTable table, DnnTensor *x) {
    float scale, zero_point, low, high;
    if (!dnn_tflite_quantization(b, table, &scale, &zero_point))
        return x;
    dnn_number_range(dnn_tflite_type(b, table), &low, &high);
    x = dnn_build_clamp(b, x, (low - zero_point) * scale, (high - zero_point) * scale);
    x->quantization =
        (DnnQuantization){dnn_number_port_type(dnn_tflite_type(b, table)), scale, (int)zero_point};
    return x;
}

/* Operators that only move or pick values cannot leave their input's range. */
static bool may_leave_range(const DnnTensor *x) {
    DnnOp op = x->producer ? x->producer->op : DNN_OP_SLICE;
    return op != DNN_OP_SLICE && op != DNN_OP_POOL && op != DNN_OP_RESIZE && op != DNN_OP_PAD;
}

static bool is_requantized(DnnBuilder *b, DnnFlatTable input, DnnFlatTable output) {
    float from[2] = {0}, to[2] = {0};
    dnn_tflite_quantization(b, input, &from[0], &from[1]);
    dnn_tflite_quantization(b, output, &to[0], &to[1]);
    return from[0] != to[0] || from[1] != to[1];
}

static void translate(Reader *reader, DnnFlatTable entry, const DnnTfliteOperator *row) {
    DnnBuilder *b = reader->b;
    DnnFlatVector inputs = dnn_flat_vector(entry, OPERATOR_INPUTS, 4);
    DnnFlatVector outputs = dnn_flat_vector(entry, OPERATOR_OUTPUTS, 4);
    DnnFlatTable first_input = tensor_at(reader, inputs, 0),
                 first_output = tensor_at(reader, outputs, 0);
    g_autofree DnnTensor **in = g_new0(DnnTensor *, inputs.length + 1);
    g_autofree DnnTensor **out = g_new0(DnnTensor *, outputs.length + 1);
    float scale, zero_point;
    DnnTfliteNode node = {
        .b = b,
        .row = row,
        .options = dnn_flat_table(entry, OPERATOR_OPTIONS),
        .custom_options = dnn_flat_vector(entry, OPERATOR_CUSTOM_OPTIONS, 1),
        .in = in,
        .n_inputs = (int)inputs.length,
        .out = out,
        .n_outputs = (int)outputs.length,
        .input_type = dnn_tflite_type(b, first_input),
        .output_type = dnn_tflite_type(b, first_output),
        .output_shape = dnn_tflite_shape(b, first_output, TFLITE_TENSOR_SHAPE),
        .is_quantized = dnn_tflite_quantization(b, first_input, &scale, &zero_point),
    };
    for (int i = 0; i < node.n_inputs; i++)
        if (dnn_flat_int_at(inputs, i) != -1)
            in[i] = find_tensor(reader, dnn_flat_int_at(inputs, i));
    if (!dnn_import_check_inputs(b, in, node.n_inputs, row->n_inputs) || inputs.file->damaged)
        return;

    out[0] = row->read(&node);
    for (int i = 0; i < node.n_outputs; i++) {
        DnnFlatTable table = tensor_at(reader, outputs, i);
        if (!out[i])
            out[i] = dnn_build_fail(b, DNN_ERROR_INVALID, "it has %d outputs; expected %d",
                                    node.n_outputs, i);
        if (may_leave_range(out[i]) || is_requantized(b, first_input, table))
            out[i] = clamp_to_range(b, table, out[i]);
        *value_at(reader, dnn_flat_int_at(outputs, i)) =
            (Value){.tensor = out[i],
                    .role = row->read == dnn_tflite_read_detections && !b->error ? roles[i] : NULL};
    }
}

static bool reads_lost_value(const Reader *reader, DnnFlatVector inputs) {
    for (guint32 i = 0; i < inputs.length; i++)
        if (value_at(reader, dnn_flat_int_at(inputs, i))->is_lost)
            return true;
    return false;
}

static void read_operator(Reader *reader, DnnFlatTable entry) {
    DnnFlatVector inputs = dnn_flat_vector(entry, OPERATOR_INPUTS, 4);
    DnnFlatVector outputs = dnn_flat_vector(entry, OPERATOR_OUTPUTS, 4);
    g_autofree char *kind = operator_kind(reader, entry);
    const DnnTfliteOperator *row = g_hash_table_lookup(reader->import->rows, kind);
    if (MAX(inputs.length, outputs.length) > DNN_MAX_OPERANDS) {
        dnn_build_fail(reader->b, DNN_ERROR_LIMIT, "an operator has more than %d operands",
                       DNN_MAX_OPERANDS);
        return;
    }
    if (!row) {
        dnn_import_refuse(reader->import, kind, NULL);
    } else if (!reader->b->error && !reads_lost_value(reader, inputs)) {
        g_autofree char *name = dnn_flat_string(tensor_at(reader, outputs, 0), TFLITE_TENSOR_NAME);
        reader->b->name = name;
        translate(reader, entry, row);
        gboolean translated = dnn_import_end_node(reader->import, kind);
        reader->b->name = "";
        if (translated)
            return;
    }
    for (guint32 i = 0; i < outputs.length; i++)
        *value_at(reader, dnn_flat_int_at(outputs, i)) = (Value){.is_lost = true};
}

static void describe_quantization(DnnBuilder *b, DnnFlatTable table, GArray *ports) {
    DnnPort *port = &g_array_index(ports, DnnPort, ports->len - 1);
    float scale, zero_point;
    if (dnn_tflite_quantization(b, table, &scale, &zero_point)) {
        port->scale = scale;
        port->zero_point = (int)zero_point;
    }
}

static void read_input(Reader *reader, int index) {
    DnnBuilder *b = reader->b;
    DnnFlatTable table = dnn_flat_table_at(reader->tensors, index);
    g_autofree char *name = dnn_flat_string(table, TFLITE_TENSOR_NAME);
    DnnShape shape = dnn_tflite_shape(b, table, TFLITE_TENSOR_SHAPE);
    DnnShape signature = dnn_tflite_shape(b, table, TFLITE_TENSOR_SHAPE_SIGNATURE);
    const DnnImportOptions *options = reader->import->options;
    /* Beside an open dimension the file has a default, which is 1 unless someone chose it. */
    bool is_given = (guint)options->n_shapes > b->graph->inputs->len || options->width > 0;
    for (int i = 0; i < MIN(shape.rank, signature.rank); i++)
        if (signature.dims[i] < 0 && (is_given || shape.dims[i] == 1))
            shape.dims[i] = -1;

    DnnType type = dnn_number_port_type(dnn_tflite_type(b, table));
    DnnTensor *x = dnn_import_add_input(reader->import, name, type, shape);
    if (b->error || x->data) {
        value_at(reader, index)->tensor = x;
        return;
    }
    describe_quantization(b, table, b->graph->inputs);
    const DnnPort *port = dnn_graph_input(b->graph, b->graph->inputs->len - 1);
    b->name = port->name;
    if (port->scale > 0) {
        x = dnn_build_affine(b, dnn_build_affine(b, x, 1, (float)-port->zero_point), port->scale,
                             0);
        x->quantization = (DnnQuantization){type, port->scale, port->zero_point};
    }
    value_at(reader, index)->tensor = x;
}

static void read_output(Reader *reader, int index) {
    DnnBuilder *b = reader->b;
    DnnFlatTable table = dnn_flat_table_at(reader->tensors, index);
    g_autofree char *name = dnn_flat_string(table, TFLITE_TENSOR_NAME);
    DnnType type = dnn_number_port_type(dnn_tflite_type(b, table));
    dnn_graph_add_output(b->graph, name, type, find_tensor(reader, index));
    describe_quantization(b, table, b->graph->outputs);
    if (value_at(reader, index)->role)
        g_hash_table_insert(b->graph->metadata, g_strdup(value_at(reader, index)->role),
                            g_strdup_printf("%u", b->graph->outputs->len - 1));
}

/* Operators can share one list of operands, so the file's size does not bound these. */
static guint64 count_operands(DnnFlatVector operators) {
    guint64 count = 0;
    for (guint32 i = 0; i < operators.length; i++) {
        DnnFlatTable entry = dnn_flat_table_at(operators, i);
        count += (guint64)dnn_flat_vector(entry, OPERATOR_INPUTS, 4).length +
                 dnn_flat_vector(entry, OPERATOR_OUTPUTS, 4).length;
    }
    return count;
}

static void read_subgraph(Reader *reader, DnnFlatTable subgraph) {
    DnnFlatVector inputs = dnn_flat_vector(subgraph, SUBGRAPH_INPUTS, 4);
    DnnFlatVector outputs = dnn_flat_vector(subgraph, SUBGRAPH_OUTPUTS, 4);
    DnnFlatVector operators = dnn_flat_vector(subgraph, SUBGRAPH_OPERATORS, 4);
    if (operators.length > DNN_MAX_NODES || outputs.length > DNN_MAX_OPERANDS) {
        dnn_build_fail(reader->b, DNN_ERROR_LIMIT,
                       "the model has %u operators and %u outputs; the limits are %d and %d",
                       operators.length, outputs.length, DNN_MAX_NODES, DNN_MAX_OPERANDS);
        return;
    }
    if (count_operands(operators) > DNN_MAX_TENSORS) {
        dnn_build_fail(reader->b, DNN_ERROR_LIMIT,
                       "the operators are past the limit of %d operands in all", DNN_MAX_TENSORS);
        return;
    }
    for (guint32 i = 0; i < inputs.length && !reader->b->error; i++)
        read_input(reader, dnn_flat_int_at(inputs, i));
    for (guint32 i = 0; i < operators.length && !subgraph.file->damaged; i++)
        read_operator(reader, dnn_flat_table_at(operators, i));
    for (guint32 i = 0; i < outputs.length && !reader->b->error; i++)
        read_output(reader, dnn_flat_int_at(outputs, i));
}

static void read_model(DnnImport *import) {
    DnnFlatFile file = {import->data, import->size, false};
    DnnFlatTable model = dnn_flat_root(&file);
    DnnFlatTable subgraph = dnn_flat_table_at(dnn_flat_vector(model, MODEL_SUBGRAPHS, 4), 0);
    DnnFlatVector tensors = dnn_flat_vector(subgraph, SUBGRAPH_TENSORS, 4);
    if (tensors.length > DNN_MAX_TENSORS) {
        dnn_build_fail(&import->b, DNN_ERROR_LIMIT, "the model has %u tensors; the limit is %d",
                       tensors.length, DNN_MAX_TENSORS);
        return;
    }
    g_autofree Value *values = g_new0(Value, tensors.length + 1);
    Reader reader = {import,
                     &import->b,
                     dnn_flat_vector(model, MODEL_CODES, 4),
                     dnn_flat_vector(model, MODEL_BUFFERS, 4),
                     tensors,
                     values};
    read_subgraph(&reader, subgraph);
    if (!file.damaged) {
        dnn_tflite_read_metadata(import, model, reader.buffers);
        return;
    }
    /* Whatever else went wrong followed from this. */
    g_clear_error(&import->b.error);
    g_ptr_array_set_size(import->refused, 0);
    dnn_build_fail(
        &import->b, DNN_ERROR_INVALID,
        "the TFLite file is cut short or damaged: it refers to data that its %zu bytes do not hold",
        file.size);
}

static gboolean recognises(const DnnImport *import) {
    return import->size >= 8 && memcmp(import->data + 4, "TFL3", 4) == 0;
}

const DnnFormat dnn_format_tflite = {"TFLite", recognises, read_model, list_operators};
