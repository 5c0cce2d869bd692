/* Decoders turn a network's outputs into objects. Each is a DnnDecoderType in decoders/ and one row
 * in decoder.c's table. A decoder is read, then bound, and from then on immutable. */
#pragma once

#include "src/backend/backend.h"
#include "src/base/keys.h"
#include "src/results/nms.h"

#define DNN_MAX_SELECTIONS 8
#define DNN_MAX_DETECTIONS 10000

typedef struct DnnDecoder DnnDecoder;

typedef struct {
    const char *name;
    size_t size; /* of its struct, which starts with a DnnDecoder */
    /* It finds any number of boxes, which are then suppressed. Otherwise it describes its region.
     */
    bool finds_boxes;
    /* If not NULL, it tells no classes apart, and this is the default label of its objects. */
    const char *label;
    bool labels_are_characters; /* the stage's labels are its dictionary */
    bool renders;               /* it is a DnnPictureDecoder, for dnnfilter */
    /* Reads the keys of its own. */
    void (*read)(DnnDecoder *decoder, DnnKeys *keys);
    /* Checks the outputs' shapes, and sets the last group of the decoder's members. */
    gboolean (*bind)(DnnDecoder *decoder, const DnnGraph *graph, GError **error);
    /* Appends DnnObjects, in the pixels of the network's input and without `label`. `candidates`
     * has one entry per selection, and may hold rows that fall short of `threshold`. NULL if the
     * decoder makes no objects. */
    void (*decode)(const DnnDecoder *decoder, const DnnCandidates *candidates, float threshold,
                   GPtrArray *objects);
    /* Optional: adds what is too costly for every candidate to an object that survived suppression.
     * Until then, the object's `id` is whatever `decode` left there. */
    void (*complete)(const DnnDecoder *decoder, const DnnCandidates *candidates, DnnObject *object);
    void (*clear)(DnnDecoder *decoder); /* optional */
} DnnDecoderType;

typedef struct {
    float threshold, iou_threshold;
    int max_detections;
} DnnLimits;

typedef struct {
    const char *label; /* interned */
    float threshold;
} DnnClassThreshold;

/* Where an object's box in the frame comes from. */
typedef enum {
    DNN_BOX_DECODED,
    DNN_BOX_OF_KEYPOINTS, /* their bounds, whatever the region's rotation */
    DNN_BOX_OF_REGION,    /* the frame's, or that of the object that was cropped */
} DnnBoxOrigin;

struct DnnDecoder {
    const DnnDecoderType *type;
    DnnLimits limits;
    int nms;                  /* DnnNmsKind */
    GArray *class_thresholds; /* DnnClassThreshold */

    /* The stage's, set before `bind`. */
    const char *name;
    int width, height;     /* of the network's input */
    GPtrArray *labels;     /* may be NULL; `bind` may add or remove a background class */
    bool labels_are_lines; /* of a file, which may have numbered them */
    bool knows_frame_size; /* the network has an input for it */
    const DnnSampling *sampling;
    int n_named_points; /* 0 if the manifest names none */
    /* Set after `bind` if there are keypoints: one for all of them, auxiliary ones included. */
    DnnSkeleton *skeleton;

    DnnSelection selections[DNN_MAX_SELECTIONS];
    int n_selections;
    int n_classes;  /* 0 if the network does not say */
    int background; /* a class of the network's that has no id, so that later ones move down; or -1
                     */
    int background_id; /* a class that has an id and a label, but never an object; or -1 */
    int n_keypoints;
    float default_threshold;
    DnnBoxOrigin box_origin;
    bool scores_are_logits;  /* the selections' scores come before a sigmoid */
    bool gives_frame_pixels; /* `decode` does, and not the input's: see dnn_coordinates_from_frame()
                              */
    bool suppressed;         /* the network has done the suppression itself */
};

/* Reads a manifest's `decoder`. NULL, with a fault in `keys`, if it has no known type. */
DnnDecoder *dnn_decoder_read(DnnKeys *keys);
/* Checks the decoder against the network and the labels, and settles its defaults. */
gboolean dnn_decoder_bind(DnnDecoder *decoder, const DnnGraph *graph, GError **error);
void dnn_decoder_free(DnnDecoder *decoder);

static inline bool dnn_decoder_measures_depth(const DnnDecoder *decoder) {
    return decoder->type->renders && decoder->type->decode;
}

/* Appends a DnnClass for each class. Returns false if the network and the labels leave them open.
 */
bool dnn_decoder_list_classes(const DnnDecoder *decoder, GArray *classes);

/* The manifest's threshold for an interned label, and the lowest for any. */
float dnn_decoder_threshold(const DnnDecoder *decoder, const char *label);
float dnn_decoder_least_threshold(const DnnDecoder *decoder);

/* Copies the selections, set to keep whatever may reach `threshold` unless they have their own. */
void dnn_decoder_select(const DnnDecoder *decoder, float threshold, DnnSelection *selections);

/* Whether the JSON of the results uses this key of an object for something else. */
bool dnn_attribute_name_is_taken(const char *name);
/* A required name, interned, that is not taken. */
const char *dnn_attribute_name_read(DnnKeys *keys, const char *key);
