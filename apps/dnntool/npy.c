#include "apps/dnntool/npy.h"

#include <math.h>
#include <string.h>

#include "src/base/file.h"
#include "src/import/numbers.h"

#define MAGIC "\x93NUMPY"
#define HEADER_ALIGNMENT 64

static const struct {
    const char *name;
    DnnNumber type;
} types[] = {
    /* The ports' types come first, by their number. */
    [DNN_TYPE_FLOAT32] = {"<f4", DNN_NUMBER_FLOAT32},
    [DNN_TYPE_UINT8] = {"|u1", DNN_NUMBER_UINT8},
    [DNN_TYPE_INT8] = {"|i1", DNN_NUMBER_INT8},
    [DNN_TYPE_INT32] = {"<i4", DNN_NUMBER_INT32},
    [DNN_TYPE_INT64] = {"<i8", DNN_NUMBER_INT64},
    {"<f2", DNN_NUMBER_FLOAT16},
    {"<f8", DNN_NUMBER_FLOAT64},
    {"<i2", DNN_NUMBER_INT16},
    {"<u2", DNN_NUMBER_UINT16},
    {"<u4", DNN_NUMBER_UINT32},
    {"<u8", DNN_NUMBER_UINT64},
    {"|b1", DNN_NUMBER_BOOL},
};

typedef struct {
    DnnNumber type;
    DnnShape shape;
    bool is_column_major;
    size_t size; /* bytes before the values */
} Header;

static char *match(const char *pattern, const char *text) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;
    return g_regex_match(regex, text, 0, &info) ? g_match_info_fetch(info, 1) : NULL;
}

static gboolean parse_shape(char *text, DnnShape *shape, GError **error) {
    for (text += strspn(text, ", "); *text; text += strspn(text, ", ")) {
        guint64 size = g_ascii_strtoull(text, &text, 10);
        if (shape->rank < DNN_MAX_RANK)
            shape->dims[shape->rank] = (int)MIN(size, G_MAXINT);
        shape->rank++;
    }
    return dnn_shape_check(shape, error);
}

/* After the magic come two bytes of version, the header's length, and a Python dictionary. */
static gboolean parse_header(const guint8 *data, size_t size, Header *header, GError **error) {
    const size_t length_at = strlen(MAGIC) + 2;
    if (size < length_at + 4 || memcmp(data, MAGIC, strlen(MAGIC)) != 0)
        return dnn_fail(error, DNN_ERROR_INVALID, "this is not a NumPy .npy file");
    size_t text_at = length_at + (data[strlen(MAGIC)] == 1 ? 2 : 4);
    size_t length = dnn_read_unsigned(data + length_at, text_at - length_at);
    g_autofree char *text = g_strndup((const char *)data + text_at, MIN(length, size - text_at));
    g_autofree char *type = match("'descr': *'([ -~]*?)'", text);
    g_autofree char *order = match("'fortran_order': *(True|False)", text);
    g_autofree char *shape = match("'shape': *\\(([0-9, ]*)\\)", text);
    if (length > size - text_at || !type || !order || !shape)
        return dnn_fail(error, DNN_ERROR_INVALID,
                        "the header does not describe an array of numbers");

    header->size = text_at + length;
    header->is_column_major = strcmp(order, "True") == 0;
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (strcmp(type, types[i].name) == 0)
            header->type = types[i].type;
    if (!header->type)
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED,
                        "the type is '%s'; expected little-endian numbers", type);
    if (!parse_shape(shape, &header->shape, error))
        return FALSE;
    size_t expected = dnn_shape_count(&header->shape) * dnn_number_size(header->type);
    return size - header->size == expected ||
           dnn_fail(error, DNN_ERROR_INVALID, "it has %zu bytes of values; expected %zu",
                    size - header->size, expected);
}

static size_t column_major_index(const DnnShape *shape, size_t index) {
    size_t result = 0;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        result = result * shape->dims[axis] + index % shape->dims[axis];
        index /= shape->dims[axis];
    }
    return result;
}

float *dnn_npy_read(const char *path, DnnShape *shape, GError **error) {
    g_autoptr(GBytes) bytes = dnn_read_file(path, error);
    size_t size = 0;
    const guint8 *data = bytes ? g_bytes_get_data(bytes, &size) : NULL;
    Header header = {0};
    if (!bytes || !parse_header(data, size, &header, error)) {
        g_prefix_error(error, "%s: ", path);
        return NULL;
    }
    *shape = header.shape;
    size_t count = dnn_shape_count(shape);
    float *values = g_new(float, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t stored = header.is_column_major ? column_major_index(shape, i) : i;
        values[i] = dnn_number_read(header.type,
                                    data + header.size + stored * dnn_number_size(header.type));
    }
    return values;
}

static GString *new_header(const DnnPort *port) {
    GString *file = g_string_new(MAGIC "\x01...");
    const size_t text_at = file->len;
    g_string_append_printf(file, "{'descr': '%s', 'fortran_order': False, 'shape': (",
                           types[port->type].name);
    for (int i = 0; i < port->shape.rank; i++)
        g_string_append_printf(file, "%d, ", port->shape.dims[i]);
    g_string_append(file, "), }");
    while ((file->len + 1) % HEADER_ALIGNMENT)
        g_string_append_c(file, ' ');
    g_string_append_c(file, '\n');

    guint16 length = GUINT16_TO_LE(file->len - text_at);
    file->str[text_at - 3] = 0; /* the minor version */
    memcpy(file->str + text_at - 2, &length, sizeof length);
    return file;
}

static guint64 stored_bits(const DnnPort *port, float value) {
    const float most = 0x1p62f;
    guint32 bits;
    float low, high;
    memcpy(&bits, &value, sizeof bits);
    if (port->type == DNN_TYPE_FLOAT32)
        return bits;
    dnn_number_range(types[port->type].type, &low, &high);
    if (port->scale > 0)
        value = value / port->scale + (float)port->zero_point;
    return (guint64)llroundf(fminf(fmaxf(value, low), fminf(nextafterf(high + 0.5f, 0), most)));
}

gboolean dnn_npy_write(const char *path, const DnnPort *port, const float *values, GError **error) {
    g_autoptr(GString) file = new_header(port);
    size_t count = dnn_shape_count(&port->shape), size = dnn_number_size(types[port->type].type);
    for (size_t i = 0; i < count; i++) {
        guint64 bytes = GUINT64_TO_LE(stored_bits(port, values[i]));
        g_string_append_len(file, (const char *)&bytes, (gssize)size);
    }
    return g_file_set_contents(path, file->str, (gssize)file->len, error);
}
