/* What an importer implements, and what all of them share. */
#pragma once

#include "src/graph/build.h"
#include "src/import/import.h"

typedef struct {
    DnnBuilder b; /* a failure here ends the import */
    const char *path;
    const guint8 *data; /* the whole file */
    size_t size;
    const DnnImportOptions *options;
    GPtrArray *refused; /* the unsupported operators, each once */
} DnnImport;

typedef struct {
    const char *name;
    gboolean (*recognises)(const DnnImport *import);
    /* Fills the graph. It goes on past an unsupported operator, to find the others. */
    void (*read)(DnnImport *import);
    /* Appends the names of the operators that it reads, as static strings. */
    void (*list_operators)(GPtrArray *names);
} DnnFormat;

extern const DnnFormat dnn_format_tflite;

/* Adds the next input. In `declared`, an open dimension is -1 and an unknown rank is -1. */
DnnTensor *dnn_import_add_input(DnnImport *import, const char *name, DnnType type,
                                DnnShape declared);

/* Notes an unsupported operator. `detail` says in what form, and may be NULL. */
void dnn_import_refuse(DnnImport *import, const char *kind, const char *detail);

/* Ends the translation of one operator, and says whether its results can be used. A failure as
 * unsupported is noted and cleared; any other gets the node's name. */
gboolean dnn_import_end_node(DnnImport *import, const char *kind);
