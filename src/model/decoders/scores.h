/* From a network's scores to probabilities. */
#pragma once

#include "src/model/decoder.h"

typedef enum {
    DNN_ACTIVATION_AUTO,
    DNN_ACTIVATION_NONE,
    DNN_ACTIVATION_SIGMOID,
    DNN_ACTIVATION_SOFTMAX,
} DnnActivation;

DnnActivation dnn_activation_read(DnnKeys *keys);

/* The function that the network itself ends an output with, or NONE. */
DnnActivation dnn_output_activation(const DnnGraph *graph, int output);

/* What AUTO means for an output: NONE if the network gives probabilities, else `for_logits`. */
DnnActivation dnn_activation_settle(DnnActivation asked, const DnnGraph *graph, int output,
                                    DnnActivation for_logits);

/* `probabilities` may be `scores`. */
void dnn_activate(DnnActivation activation, const float *scores, float *probabilities, int count);

float dnn_sigmoid(float x);

/* The index of the first of the largest values. */
int dnn_best_of(const float *values, int count);
