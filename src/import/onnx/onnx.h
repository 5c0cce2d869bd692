/* The parts of the ONNX importer. */
#pragma once

#include "src/import/lower.h"
#include "src/import/numbers.h"
#include "src/import/onnx/onnx.pb-c.h"
#include "src/import/protobuf.h"

/* Where tensors outside the model's file are read from. */
typedef struct {
    const char *model_path;
    GHashTable *files; /* GBytes, by location */
} DnnOnnxStore;

/* tensors.c. Fails for a type that the graph cannot hold. */
DnnNumber dnn_onnx_type(DnnBuilder *b, int code);
DnnTensor *dnn_onnx_constant(DnnBuilder *b, const Onnx__Tensor *tensor, DnnOnnxStore *store);

typedef struct {
    DnnTensor *tensor; /* NULL for an input that is left out */
    DnnNumber type;
    /* For the result of QuantizeLinear: its input, clamped to the range, and its parameters. */
    DnnTensor *unrounded;
    float scale, zero_point;
} DnnOnnxValue;

typedef struct DnnOnnxOperator DnnOnnxOperator;

typedef struct {
    DnnBuilder *b;
    const DnnOnnxOperator *row;
    const Onnx__Node *source;
    DnnOnnxStore *store;
    int opset;
    DnnTensor **in; /* at least the row's `n_inputs` are there; later ones may be NULL */
    const DnnOnnxValue *values;
    int n_inputs;
    /* At least three. Each starts with the row's type, or else that of the first input. */
    DnnOnnxValue *out;
    int n_outputs;
    bool *is_read; /* by attribute; an operator with one that nobody read is refused */
} DnnOnnxNode;

struct DnnOnnxOperator {
    const char *name;
    int n_inputs;
    /* Returns the first result. */
    DnnTensor *(*read)(DnnOnnxNode *node);
    DnnNumber type;
    /* For the functions that serve several operators. */
    int variant;
    DnnUnary function;
    DnnLowerUnary *unary;
    DnnLowerBinary *binary;
};

/* Each ends with an empty row. */
extern const DnnOnnxOperator dnn_onnx_math_operators[], dnn_onnx_image_operators[],
    dnn_onnx_layer_operators[], dnn_onnx_shape_operators[];

DnnTensor *dnn_onnx_read_resize(DnnOnnxNode *node);

/* attributes.c */
const Onnx__Attribute *dnn_onnx_attribute(DnnOnnxNode *node, const char *name);
int dnn_onnx_int(DnnOnnxNode *node, const char *name, int fallback);
float dnn_onnx_float(DnnOnnxNode *node, const char *name, float fallback);
/* The position of a text attribute in `words`, which end with NULL; 0 if it is absent. */
int dnn_onnx_choice(DnnOnnxNode *node, const char *name, const char *const *words);
/* Refuses the operator unless the attribute is absent or `value`. */
void dnn_onnx_require(DnnOnnxNode *node, const char *name, int value);
/* Numbers that old opsets give as an attribute and new ones as a constant input; NULL if neither
 * is there. `name` may be NULL, and `slot` -1. */
DnnTensor *dnn_onnx_list(DnnOnnxNode *node, const char *name, int slot);
void dnn_onnx_refuse_unread(DnnOnnxNode *node);
/* What a node's attributes alone show to be unsupported, to be freed; else NULL. */
char *dnn_onnx_screen(const Onnx__Node *source);

static inline DnnTensor *dnn_onnx_optional(const DnnOnnxNode *node, int slot) {
    return slot >= 0 && slot < node->n_inputs ? node->in[slot] : NULL;
}
