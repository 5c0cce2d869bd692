#include "src/model/decoders/scores.h"

#include <math.h>

#include "src/base/shape.h"

DnnActivation dnn_activation_read(DnnKeys *keys) {
    static const char *const names[] = {"auto", "none", "sigmoid", "softmax", NULL};
    return dnn_keys_choice(keys, "activation", names, DNN_ACTIVATION_AUTO);
}

static DnnActivation activation_of(const DnnNode *node) {
    const DnnParams *params = &node->params;
    if (node->op == DNN_OP_SOFTMAX)
        return DNN_ACTIVATION_SOFTMAX;
    DnnUnaryKind kind = node->op == DNN_OP_UNARY    ? params->unary.kind
                        : node->op == DNN_OP_BINARY ? params->binary.activation.kind
                        : node->op == DNN_OP_CONV && !params->conv.residual_last
                            ? params->conv.activation.kind
                            : DNN_UNARY_NONE;
    return kind == DNN_UNARY_SIGMOID ? DNN_ACTIVATION_SIGMOID : DNN_ACTIVATION_NONE;
}

/* Whether its first input's values come out meaning the same. */
static bool passes_on(const DnnNode *node) {
    switch (node->op) {
    case DNN_OP_RESHAPE:
    case DNN_OP_TRANSPOSE:
    case DNN_OP_SLICE:
    case DNN_OP_CONCAT: /* of detection heads, which are alike */
    case DNN_OP_RESIZE:
    case DNN_OP_GATHER:
        return true;
    case DNN_OP_UNARY: {
        DnnUnaryKind kind = node->params.unary.kind;
        return kind == DNN_UNARY_NONE || kind == DNN_UNARY_CLAMP || kind == DNN_UNARY_ROUND;
    }
    case DNN_OP_BINARY: /* a quantiser's scale and zero point */
        return activation_of(node) == DNN_ACTIVATION_NONE && node->inputs[1]->data &&
               dnn_shape_count(&node->inputs[1]->shape) == 1;
    default:
        return false;
    }
}

const DnnNode *dnn_output_source(const DnnGraph *graph, int output) {
    const DnnNode *node = dnn_graph_output(graph, output)->tensor->producer;
    while (node && passes_on(node))
        node = node->inputs[0]->producer;
    return node;
}

DnnActivation dnn_output_activation(const DnnGraph *graph, int output) {
    const DnnNode *node = dnn_output_source(graph, output);
    return node ? activation_of(node) : DNN_ACTIVATION_NONE;
}

DnnActivation dnn_activation_settle(DnnActivation asked, const DnnGraph *graph, int output,
                                    DnnActivation for_logits) {
    if (asked != DNN_ACTIVATION_AUTO)
        return asked;
    return dnn_output_activation(graph, output) == DNN_ACTIVATION_NONE ? for_logits
                                                                       : DNN_ACTIVATION_NONE;
}

static void softmax(const float *scores, float *probabilities, int count) {
    float most = scores[dnn_best_of(scores, count)];
    float sum = 0;
    for (int i = 0; i < count; i++)
        sum += probabilities[i] = expf(scores[i] - most);
    for (int i = 0; i < count; i++)
        probabilities[i] /= sum;
}

void dnn_activate(DnnActivation activation, const float *scores, float *probabilities, int count) {
    if (activation == DNN_ACTIVATION_SOFTMAX) {
        softmax(scores, probabilities, count);
        return;
    }
    for (int i = 0; i < count; i++)
        probabilities[i] =
            activation == DNN_ACTIVATION_SIGMOID ? dnn_sigmoid(scores[i]) : scores[i];
}

float dnn_sigmoid(float x) {
    return 1 / (1 + expf(-x));
}

int dnn_best_of(const float *values, int count) {
    int best = 0;
    for (int i = 1; i < count; i++)
        best = values[i] > values[best] ? i : best;
    return best;
}
