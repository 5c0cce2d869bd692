/* Writes the manifest for a model that comes without one. */
#pragma once

#include <stdbool.h>

#include "src/graph/graph.h"

/* Parts of a manifest, as JSON. It starts zeroed. */
typedef struct {
    const char *type;      /* the decoder's */
    char *decoder;         /* its other keys; may be NULL */
    const char *input;     /* the keys of "input" but for its size and a gray order; may be NULL */
    const char *keypoints; /* the whole object; may be NULL */
} DnnDraft;

void dnn_draft_clear(DnnDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DnnDraft, dnn_draft_clear)

/* Imports a model without any settings from the user. If it leaves its size open, that becomes the
 * one in its metadata; without any, one is made up and `*guessed_size`, which is optional, is set.
 */
DnnGraph *dnn_draft_import(const char *path, bool *guessed_size, GError **error);

/* Fills in the draft from the model's own metadata. Returns false if that does not say enough. */
bool dnn_draft_from_export(DnnDraft *draft, const DnnGraph *graph);

/* The manifest, to be freed. The graph must have an input. */
char *dnn_draft_print(const DnnDraft *draft, const DnnGraph *graph);
