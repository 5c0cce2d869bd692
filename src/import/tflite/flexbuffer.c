/* A FlexBuffer ends with its root's offset, type and width. A map is a vector of values, after the
 * offset and the width of its keys and its length, and before a byte for each value's type. */
#include <string.h>

#include "src/import/numbers.h"
#include "src/import/tflite/flatbuffer.h"

enum { TYPE_INT = 1, TYPE_UINT, TYPE_FLOAT, TYPE_MAP = 9, TYPE_BOOL = 26 };

/* What lies outside the buffer reads as 0, and counts as damage. */
static guint64 read_at(DnnFlatVector buffer, guint64 position, guint64 width) {
    if (width >= 1 && width <= 8 && position <= buffer.length && width <= buffer.length - position)
        return dnn_read_unsigned(buffer.data + position, width);
    buffer.file->damaged = true;
    return 0;
}

static guint64 follow(DnnFlatVector buffer, guint64 position, guint64 width) {
    return position - read_at(buffer, position, width);
}

static bool has_key(DnnFlatVector buffer, guint64 position, const char *key) {
    size_t size = strlen(key) + 1;
    return position <= buffer.length && size <= buffer.length - position &&
           memcmp(buffer.data + position, key, size) == 0;
}

static double read_value(DnnFlatVector buffer, guint64 position, guint64 width, guint64 type) {
    guint64 bits = read_at(buffer, position, width);
    if (buffer.file->damaged)
        return 0;
    if (type == TYPE_FLOAT && width >= 4)
        return dnn_number_read(width == 8 ? DNN_NUMBER_FLOAT64 : DNN_NUMBER_FLOAT32,
                               buffer.data + position);
    buffer.file->damaged = type != TYPE_INT && type != TYPE_UINT && type != TYPE_BOOL;
    return type == TYPE_INT ? (double)dnn_read_signed(buffer.data + position, width) : (double)bits;
}

double dnn_flex_number(DnnFlatVector buffer, const char *key, double fallback) {
    guint64 end = buffer.length, root_width = read_at(buffer, end - 1, 1),
            root_type = read_at(buffer, end - 2, 1);
    guint64 values = follow(buffer, end - 2 - root_width, root_width),
            width = 1u << (root_type & 3);
    guint64 keys = follow(buffer, values - 3 * width, width),
            key_width = read_at(buffer, values - 2 * width, width);
    guint64 count = read_at(buffer, values - width, width);
    buffer.file->damaged |= root_type >> 2 != TYPE_MAP;
    for (guint64 i = 0; i < count && !buffer.file->damaged; i++)
        if (has_key(buffer, follow(buffer, keys + i * key_width, key_width), key))
            return read_value(buffer, values + i * width, width,
                              read_at(buffer, values + count * width + i, 1) >> 2);
    return fallback;
}
