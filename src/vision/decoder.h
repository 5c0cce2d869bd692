/* Decoders turn a network's outputs into objects. Each is one file, with a DnnDecoderType, and one
 * row in decoder.c's table. A decoder is read, then bound, and from then on immutable. */
#pragma once

#include "src/backend/backend.h"
#include "src/vision/keys.h"
#include "src/vision/nms.h"

#define DNN_MAX_SELECTIONS 8
#define DNN_MAX_DETECTIONS 10000

typedef struct DnnDecoder DnnDecoder;

typedef struct {
    const char *name;
    size_t size; /* of its struct, which starts with a DnnDecoder */
    /* It finds any number of boxes, which are then suppressed and capped. Otherwise it describes
     * its region with one object at most. */
    bool finds_boxes;
    /* Reads the keys of its own, and may change the defaults of the common ones. */
    void (*read)(DnnDecoder *decoder, DnnKeys *keys);
    /* Checks the outputs' shapes, and sets the selections, `n_classes` and `n_keypoints`. */
    gboolean (*bind)(DnnDecoder *decoder, const DnnGraph *graph, GError **error);
    /* Appends DnnObjects, in the pixels of the network's input and without `label`. `candidates`
     * has one entry per selection, and may hold rows that fall short of `threshold`. */
    void (*decode)(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects);
    void (*clear)(DnnDecoder *decoder); /* optional */
} DnnDecoderType;

typedef struct {
    float threshold, iou_threshold;
    int max_detections;
} DnnLimits;

struct DnnDecoder {
    const DnnDecoderType *type;
    DnnLimits limits;
    DnnNmsKind nms;

    int width, height; /* of the network's input; set before `bind` */
    DnnSelection selections[DNN_MAX_SELECTIONS];
    int n_selections;
    bool scores_are_logits;  /* the selections' scores come before a sigmoid */
    bool box_from_keypoints; /* their bounds in the frame, whatever the region's rotation */
    int n_classes, n_keypoints;
    DnnSkeleton *skeleton; /* set after `bind`, if there are keypoints; the stage's */
};

/* Reads a manifest's `decoder`. NULL, with a fault in `keys`, if it has no known type. */
DnnDecoder *dnn_decoder_read(DnnKeys *keys);
void dnn_decoder_free(DnnDecoder *decoder);

/* Copies the selections, set to keep whatever may reach `threshold`. */
void dnn_decoder_select(const DnnDecoder *decoder, float threshold, DnnSelection *selections);

/* For the decoders themselves. */

/* One of the model's outputs, by its index or name. */
typedef struct {
    int index; /* -1: not given, or given by name and not yet bound */
    const char *name;
} DnnOutputRef;

DnnOutputRef dnn_output_ref_read(DnnKeys *keys, const char *key, int fallback);
/* Settles `index`, which stays -1 for an output that was not given. */
gboolean dnn_output_ref_bind(DnnOutputRef *ref, const DnnGraph *graph, GError **error);
size_t dnn_output_count(const DnnGraph *graph, int index);

/* Fails with what the decoder expected and the shapes of all the model's outputs. */
gboolean dnn_decoder_reject(const DnnDecoder *decoder, const DnnGraph *graph, GError **error,
                            const char *format, ...) G_GNUC_PRINTF(4, 5);

/* A required name, interned, that the JSON of the results does not use for something else. */
const char *dnn_attribute_name_read(DnnKeys *keys, const char *key);

float dnn_sigmoid(float x);
