/* The parts of a manifest for a model that comes without one. */
#pragma once

#include <stdbool.h>

#include "src/graph/graph.h"

/* It starts zeroed and owns all but its constant strings. Keys are JSON, and may be NULL. */
typedef struct {
    DnnGraph *graph;        /* has an input */
    bool has_made_up_size;  /* nothing says how large the picture is to be */
    char **sources;         /* the files beside the model's that it was drafted from */
    char *fault;            /* why its description could not be read; may be NULL */
    char *input;            /* the keys of "input" but for its size and a gray order */
    char *inputs;           /* the keys of "inputs" */
    char *state;            /* the elements of "state" */
    const char *type;       /* the decoder's; NULL if it is not known */
    const char *box_format; /* may be NULL */
    char *decoder;          /* its other keys */
    GPtrArray *labels;      /* interned; NULL: those in the model's metadata */
    const char *keypoints;  /* the whole object */
} DnnDraft;

void dnn_draft_clear(DnnDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DnnDraft, dnn_draft_clear)

/* Appends to one of the draft's lists of keys. */
void dnn_draft_add(char **keys, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* The same for a key with one number, or with one for each channel. */
void dnn_draft_add_number(char **keys, const char *key, double value);
void dnn_draft_add_channels(char **keys, const char *key, const double values[3]);

/* Adds the "mean" and "std" that bring bytes to what the network was trained on, and from there to
 * the numbers of a quantised input. */
void dnn_draft_set_scaling(DnnDraft *draft, const double mean[3], const double std[3]);

/* Makes it a segmentation, in which class 0 is an object unless its label says otherwise. */
void dnn_draft_set_segmentation(DnnDraft *draft);

/* Fails for a model that does `task`, as in "feature maps", which no decoder reads. */
gboolean dnn_draft_refuse(const DnnDraft *draft, const char *task, GError **error);

/* A JSON string, to be freed. */
char *dnn_draft_quote(const char *text);

/* The manifest, to be freed. */
char *dnn_draft_print(const DnnDraft *draft);
