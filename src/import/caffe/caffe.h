/* The parts of the Caffe importer. */
#pragma once

#include "src/import/caffe/caffe.pb-c.h"
#include "src/import/caffe/prototxt.h"
#include "src/import/importer.h"
#include "src/import/lower.h"

typedef struct DnnCaffeKind DnnCaffeKind;

typedef struct {
    DnnBuilder *b;
    const DnnCaffeKind *row;
    const DnnField *params; /* may be NULL; a layer with a field here that nobody read is refused */
    Caffe__Blob *const *blobs;
    int n_blobs;
    DnnTensor **in; /* the bottoms: at least the row's `n_inputs` */
    int n_inputs;
    DnnTensor **out; /* for a layer with several tops */
    int n_outputs;
} DnnCaffeLayer;

struct DnnCaffeKind {
    const char *name;
    int n_inputs;
    const char *params; /* the name of the layer's block of parameters */
    /* Returns the first top. */
    DnnTensor *(*read)(DnnCaffeLayer *layer);
    DnnUnary function; /* for plain activations */
};

/* Each ends with an empty row. */
extern const DnnCaffeKind dnn_caffe_layers[], dnn_caffe_ssd_layers[];

/* A layer's weights in the given shape, of which one size may be -1. */
DnnTensor *dnn_caffe_blob(DnnCaffeLayer *layer, int index, DnnShape shape);

static inline int dnn_caffe_int(DnnCaffeLayer *layer, const char *name, int fallback) {
    return dnn_field_int(layer->b, layer->params, name, fallback);
}

static inline float dnn_caffe_float(DnnCaffeLayer *layer, const char *name, float fallback) {
    return dnn_field_float(layer->b, layer->params, name, fallback);
}

static inline DnnTensor *dnn_caffe_list(DnnCaffeLayer *layer, const char *name) {
    return dnn_field_list(layer->b, layer->params, name);
}

/* Refuses the layer unless the field is absent or `value`. */
void dnn_caffe_require(DnnCaffeLayer *layer, const DnnField *block, const char *name, float value);
