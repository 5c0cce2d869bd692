/* What an importer implements, and what all of them share. */
#pragma once

#include "src/graph/build.h"
#include "src/import/import.h"

typedef struct {
    DnnBuilder b; /* a failure here ends the import */
    const char *path;
    GBytes *bytes;      /* the whole file */
    const guint8 *data; /* the same */
    size_t size;
    const DnnImportOptions *options;
    GHashTable *rows;   /* of the format's tables, by operator name */
    GPtrArray *refused; /* the unsupported operators, each once */
    int picture;        /* among the inputs; -1 until one is found */
} DnnImport;

typedef struct {
    const char *name;
    gboolean (*recognises)(const DnnImport *import);
    /* Fills the graph. It goes on past an unsupported operator, to find the others. */
    void (*read)(DnnImport *import);
    /* Adds its tables of operators with dnn_import_index_rows(). */
    void (*list_operators)(GHashTable *rows);
} DnnFormat;

extern const DnnFormat dnn_format_tflite, dnn_format_caffe, dnn_format_onnx;

/* Each row of `table` starts with its name, and one without a name ends it. */
void dnn_import_index_rows(GHashTable *rows, const void *table, size_t row_size);

/* For an operator that takes any number of inputs, but at least one. */
#define DNN_VARIADIC (-1)

/* Fails unless the first `n_required` inputs are there; FALSE after any failure. */
gboolean dnn_import_check_inputs(DnnBuilder *b, DnnTensor *const *inputs, int n_inputs,
                                 int n_required);

/* Adds the next input, or a constant in its place. In `declared`, an open dimension is -1 and an
 * unknown rank is -1. */
DnnTensor *dnn_import_add_input(DnnImport *import, const char *name, DnnType type,
                                DnnShape declared);

/* Notes an unsupported operator. `detail` says in what form, and may be NULL. */
void dnn_import_refuse(DnnImport *import, const char *kind, const char *detail);

/* Ends the translation of one operator, and says whether its results can be used. A failure as
 * unsupported is noted and cleared; any other gets the node's name. */
gboolean dnn_import_end_node(DnnImport *import, const char *kind);
