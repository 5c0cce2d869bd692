#include "src/import/tflite/flatbuffer.h"

#include "src/import/numbers.h"

/* Names are for messages, and many tensors could point at one huge string. */
#define MAX_STRING 1024

static const guint8 *bytes_at(DnnFlatFile *file, guint64 position, guint64 size) {
    if (position <= file->size && size <= file->size - position)
        return file->data + position;
    file->damaged = true;
    return NULL;
}

static guint64 unsigned_at(DnnFlatFile *file, guint64 position, size_t size) {
    const guint8 *bytes = bytes_at(file, position, size);
    return bytes ? dnn_read_unsigned(bytes, size) : 0;
}

static guint64 follow(DnnFlatFile *file, guint64 position) {
    guint64 target = position + unsigned_at(file, position, 4);
    return bytes_at(file, target, 4) ? target : 0;
}

/* A table starts with the signed distance back to its list of 16-bit field offsets, which has its
 * own size and the table's in front. */
static guint64 field_position(DnnFlatTable table, int field) {
    if (!table.position)
        return 0;
    guint64 list = table.position - (gint32)unsigned_at(table.file, table.position, 4);
    guint64 entry = 4 + 2 * (guint64)field;
    if (entry + 2 > unsigned_at(table.file, list, 2))
        return 0;
    guint64 offset = unsigned_at(table.file, list + entry, 2);
    return offset ? table.position + offset : 0;
}

static const guint8 *field_bytes(DnnFlatTable table, int field, size_t size) {
    guint64 position = field_position(table, field);
    return position ? bytes_at(table.file, position, size) : NULL;
}

DnnFlatTable dnn_flat_root(DnnFlatFile *file) {
    return (DnnFlatTable){file, follow(file, 0)};
}

gint64 dnn_flat_number(DnnFlatTable table, int field, size_t size, gint64 fallback) {
    const guint8 *bytes = field_bytes(table, field, size);
    return bytes ? dnn_read_signed(bytes, size) : fallback;
}

float dnn_flat_float(DnnFlatTable table, int field) {
    const guint8 *bytes = field_bytes(table, field, 4);
    return bytes ? dnn_number_read(DNN_NUMBER_FLOAT32, bytes) : 0;
}

DnnFlatTable dnn_flat_table(DnnFlatTable table, int field) {
    guint64 position = field_position(table, field);
    return (DnnFlatTable){table.file, position ? follow(table.file, position) : 0};
}

DnnFlatVector dnn_flat_vector(DnnFlatTable table, int field, size_t element_size) {
    guint64 position = dnn_flat_table(table, field).position;
    guint64 length = position ? unsigned_at(table.file, position, 4) : 0;
    const guint8 *data = length ? bytes_at(table.file, position + 4, length * element_size) : NULL;
    return (DnnFlatVector){table.file, data, data ? (guint32)length : 0};
}

char *dnn_flat_string(DnnFlatTable table, int field) {
    DnnFlatVector text = dnn_flat_vector(table, field, 1);
    return text.length ? g_strndup((const char *)text.data, MIN(text.length, MAX_STRING))
                       : g_strdup("");
}

static const guint8 *element_at(DnnFlatVector vector, gint64 index) {
    if (index >= 0 && index < vector.length)
        return vector.data + 4 * index;
    vector.file->damaged = true;
    return NULL;
}

DnnFlatTable dnn_flat_table_at(DnnFlatVector vector, gint64 index) {
    const guint8 *element = element_at(vector, index);
    return (DnnFlatTable){vector.file,
                          element ? follow(vector.file, element - vector.file->data) : 0};
}

int dnn_flat_int_at(DnnFlatVector vector, gint64 index) {
    const guint8 *element = element_at(vector, index);
    return element ? (int)dnn_read_signed(element, 4) : 0;
}
