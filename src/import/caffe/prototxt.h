/* Protocol buffers' text format, read without a schema into a tree. */
#pragma once

#include "src/graph/build.h"

typedef struct {
    char *name;
    char *value;       /* NULL for a block */
    GPtrArray *fields; /* DnnField; a list in brackets is one field for each entry */
    guint line;
    bool is_read; /* the functions below have looked at it */
} DnnField;

/* Returns the file as one block. An error names the line. */
DnnField *dnn_prototxt_parse(const char *text, size_t size, GError **error);
void dnn_field_free(DnnField *field);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnField, dnn_field_free)

/* In all of these, `block` may be NULL and then has no fields. */
GPtrArray *dnn_field_all(const DnnField *block, const char *name);
DnnField *dnn_field_first(const DnnField *block, const char *name);
const char *dnn_field_text(const DnnField *block, const char *name, const char *fallback);

/* Numbers, with true as 1 and false as 0. Anything else fails. */
DnnTensor *dnn_field_list(DnnBuilder *b, const DnnField *block, const char *name);
float dnn_field_float(DnnBuilder *b, const DnnField *block, const char *name, float fallback);
int dnn_field_int(DnnBuilder *b, const DnnField *block, const char *name, int fallback);

/* An enum's number, which is its position in `words`; those end with NULL. */
int dnn_field_choice(DnnBuilder *b, const DnnField *block, const char *name,
                     const char *const *words, int fallback);
