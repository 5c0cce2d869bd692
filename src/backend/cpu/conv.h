/* A convolution with its algorithm chosen and its weights packed. */
#pragma once

#include "kernels/cpu/level.h"
#include "src/graph/graph.h"

/* What a network is prepared for. */
typedef struct {
    const DnnCpuLevel *level;
    int threads;
    bool low_memory;
} DnnCpuTarget;

typedef enum { DNN_CPU_DIRECT, DNN_CPU_DEPTHWISE, DNN_CPU_WINOGRAD } DnnCpuAlgorithm;

typedef struct {
    const DnnNode *node;
    DnnCpuAlgorithm algorithm;
    int points;          /* Winograd's */
    int groups;          /* that run apart; a depthwise convolution is one */
    int inputs, outputs; /* channels of a group; a depthwise output has one input */
    int taps;            /* weights for each pair of channels, as packed */
    int panel;
    int images, height, width; /* of the output */

    float *packed; /* for each group its bias, slopes and weights; then zeros */
    size_t padded_outputs, group_floats;
} DnnCpuConv;

/* For the direct or the depthwise algorithm, and not yet packed. */
DnnCpuConv dnn_cpu_conv_describe(const DnnCpuTarget *target, const DnnNode *node);
gboolean dnn_cpu_conv_pack(DnnCpuConv *conv, const DnnCpuLevel *level, GError **error);

/* "pointwise", "depthwise3x3s2", "winograd(4,3)" and so on, to be freed. */
char *dnn_cpu_conv_name(const DnnCpuConv *conv);

/* One group of one image. `views` is by tensor index. */
DnnLayer dnn_cpu_conv_layer(const DnnCpuConv *conv, const DnnView *views, int image, int group);

/* One image of a view of rank 4. */
static inline DnnImage dnn_cpu_image(const DnnView *view, int image) {
    const int *dims = view->shape.dims;
    float *data = view->data ? view->data + (size_t)image * dims[1] * dims[2] * view->pitch : NULL;
    return (DnnImage){data, dims[1], dims[2], dims[3], view->pitch, .held = dims[1]};
}
