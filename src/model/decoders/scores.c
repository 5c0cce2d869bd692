#include "src/model/decoders/scores.h"

#include <math.h>

DnnActivation dnn_activation_read(DnnKeys *keys) {
    static const char *const names[] = {"auto", "none", "sigmoid", "softmax", NULL};
    return dnn_keys_choice(keys, "activation", names, DNN_ACTIVATION_AUTO);
}

DnnActivation dnn_output_activation(const DnnGraph *graph, int output) {
    DnnMeaning meaning = dnn_graph_output(graph, output)->meaning;
    return meaning == DNN_MEANS_SOFTMAX   ? DNN_ACTIVATION_SOFTMAX
           : meaning == DNN_MEANS_SIGMOID ? DNN_ACTIVATION_SIGMOID
                                          : DNN_ACTIVATION_NONE;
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
