/* Reads a FlatBuffer that nobody has verified. Whatever lies outside the file reads as absent and
 * sets `damaged`, so the caller checks once, after reading. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const guint8 *data;
    size_t size;
    bool damaged;
} DnnFlatFile;

typedef struct {
    DnnFlatFile *file;
    guint64 position; /* 0: absent, and every field has its default */
} DnnFlatTable;

typedef struct {
    DnnFlatFile *file;
    const guint8 *data; /* all `length` elements lie in the file */
    guint32 length;
} DnnFlatVector;

DnnFlatTable dnn_flat_root(DnnFlatFile *file);

/* Fields are numbered as in the schema, where a union counts as two: its type and its value. */
gint64 dnn_flat_number(DnnFlatTable table, int field, size_t size, gint64 fallback);
float dnn_flat_float(DnnFlatTable table, int field);
DnnFlatTable dnn_flat_table(DnnFlatTable table, int field);
DnnFlatVector dnn_flat_vector(DnnFlatTable table, int field, size_t element_size);
/* To be freed; empty if absent. */
char *dnn_flat_string(DnnFlatTable table, int field);

/* Of a vector with 4-byte elements. An index out of range is damage. */
DnnFlatTable dnn_flat_table_at(DnnFlatVector vector, gint64 index);
int dnn_flat_int_at(DnnFlatVector vector, gint64 index);

static inline int dnn_flat_int(DnnFlatTable table, int field, int fallback) {
    return (int)dnn_flat_number(table, field, 4, fallback);
}

static inline int dnn_flat_byte(DnnFlatTable table, int field) {
    return (int)dnn_flat_number(table, field, 1, 0);
}

/* A number or a truth value in a FlexBuffer whose root is a map, as a custom operator's options
 * are.
 */
double dnn_flex_number(DnnFlatVector buffer, const char *key, double fallback);
