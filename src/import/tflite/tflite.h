/* The parts of the TFLite importer. A quantised tensor travels as the real numbers that it stands
 * for: clamped to its range, but not rounded. */
#pragma once

#include "src/import/importer.h"
#include "src/import/lower.h"
#include "src/import/numbers.h"
#include "src/import/tflite/flatbuffer.h"

enum {
    TFLITE_TENSOR_SHAPE,
    TFLITE_TENSOR_TYPE,
    TFLITE_TENSOR_BUFFER,
    TFLITE_TENSOR_NAME,
    TFLITE_TENSOR_QUANTIZATION,
    TFLITE_TENSOR_SPARSITY = 6,
    TFLITE_TENSOR_SHAPE_SIGNATURE,
};

/* tensors.c. These fail for a type or a rank that the graph does not have. */
DnnNumber dnn_tflite_type(DnnBuilder *b, DnnFlatTable tensor);
DnnShape dnn_tflite_shape(DnnBuilder *b, DnnFlatTable tensor, int field);
/* FALSE for a tensor that is not quantised. */
gboolean dnn_tflite_quantization(DnnBuilder *b, DnnFlatTable tensor, float *scale,
                                 float *zero_point);
DnnFlatVector dnn_tflite_buffer(DnnFlatVector buffers, int index);
/* NULL for a tensor without stored values. */
DnnTensor *dnn_tflite_constant(DnnBuilder *b, DnnFlatTable tensor, DnnFlatVector buffers);

typedef struct DnnTfliteOperator DnnTfliteOperator;

typedef struct {
    DnnBuilder *b;
    const DnnTfliteOperator *row;
    DnnFlatTable options;
    DnnFlatVector custom_options;
    DnnTensor **in; /* at least the row's `n_inputs` are there; later ones may be NULL */
    int n_inputs;
    DnnTensor **out; /* for an operator with several results */
    int n_outputs;
    DnnNumber input_type, output_type; /* of the first of each */
    DnnShape output_shape;             /* as declared, which may be a placeholder */
    bool is_quantized;
} DnnTfliteNode;

struct DnnTfliteOperator {
    const char *name;
    int n_inputs;
    /* Returns the first result. */
    DnnTensor *(*read)(DnnTfliteNode *node);
    /* For the functions that serve several operators. */
    int variant;
    DnnUnary function;
    DnnLowerUnary *unary;
    DnnLowerBinary *binary;
};

/* Each ends with an empty row. */
extern const DnnTfliteOperator dnn_tflite_math_operators[], dnn_tflite_image_operators[],
    dnn_tflite_shape_operators[];

#define DNN_TFLITE_N_DETECTION_RESULTS 4
DnnTensor *dnn_tflite_read_detections(DnnTfliteNode *node);

/* metadata.c: adds what the file says about itself to the graph's metadata. */
void dnn_tflite_read_metadata(DnnImport *import, DnnFlatTable model, DnnFlatVector buffers);

/* The name of a built-in operator, or NULL for a number that we do not know. */
const char *dnn_tflite_builtin_name(int code);

/* Applies the activation that a field of the options names. */
DnnTensor *dnn_tflite_activate(DnnTfliteNode *node, DnnTensor *x, int field);

static inline DnnTensor *dnn_tflite_optional(const DnnTfliteNode *node, int slot) {
    return slot < node->n_inputs ? node->in[slot] : NULL;
}

/* An input that must be a constant, or NULL if it is absent. */
static inline DnnTensor *dnn_tflite_list(const DnnTfliteNode *node, int slot) {
    return dnn_build_known(node->b, dnn_tflite_optional(node, slot), "a parameter");
}
