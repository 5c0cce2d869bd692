/* A convolution with its algorithm chosen and its weights packed. */
#pragma once

#include "kernels/cpu/level.h"
#include "src/graph/graph.h"

/* What a network is prepared for. */
typedef struct {
    const DnnCpuLevel *level;
    int threads;
    bool low_memory;
    bool uses_bf16;
} DnnCpuTarget;

typedef enum { DNN_CPU_DIRECT, DNN_CPU_DEPTHWISE, DNN_CPU_WINOGRAD } DnnCpuAlgorithm;
typedef enum { DNN_CPU_FLOATS, DNN_CPU_BF16, DNN_CPU_BYTES } DnnCpuArithmetic;

typedef struct {
    const DnnNode *node;
    DnnCpuArithmetic arithmetic;
    DnnCpuAlgorithm algorithm;
    int points;          /* Winograd's */
    int groups;          /* that run apart; a depthwise convolution is one */
    int inputs, outputs; /* channels of a group; a depthwise output has one input */
    int taps;            /* weights for each pair of channels, as packed */
    int panel;
    int images, height, width; /* of the output */

    /* For each group a few values for each output, and its weights unless the graph has them as
     * bytes. Then zeros. */
    float *packed;
    size_t padded_outputs, group_floats;
} DnnCpuConv;

/* For the direct or the depthwise algorithm, and not yet packed. */
DnnCpuConv dnn_cpu_conv_describe(const DnnCpuTarget *target, const DnnNode *node);
gboolean dnn_cpu_conv_pack(DnnCpuConv *conv, const DnnCpuLevel *level, GError **error);

/* "pointwise", "depthwise3x3s2", "winograd(4,3)" and so on, to be freed. */
char *dnn_cpu_conv_name(const DnnCpuConv *conv);

/* The words that a group's inputs take in a pixel. */
int dnn_cpu_conv_words(const DnnCpuConv *conv);
/* Whether its kernel needs a copy of the input: in bf16, or with its channels padded to words. */
bool dnn_cpu_conv_copies_input(const DnnCpuConv *conv);

/* One group of one image. `views` is by tensor index. If it copies its input, the caller must put
 * the copy in the input's place. */
DnnLayer dnn_cpu_conv_layer(const DnnCpuConv *conv, const DnnView *views, int image, int group);
/* That input, as a dense copy at `words`. */
DnnImage dnn_cpu_conv_copied_input(const DnnCpuConv *conv, DnnImage input, float *words);
/* For any algorithm but Winograd's. */
DnnConvolve *dnn_cpu_conv_kernel(const DnnCpuConv *conv, const DnnCpuLevel *level);

static inline int dnn_cpu_element_size(const DnnTensor *tensor) {
    return dnn_tensor_is_bytes(tensor) ? 1 : sizeof(float);
}

/* One image of a tensor of rank 4. */
static inline DnnImage dnn_cpu_image(const DnnView *views, const DnnTensor *tensor, int image) {
    const DnnView *view = &views[tensor->index];
    const int *dims = view->shape.dims;
    const size_t offset =
        (size_t)image * dims[1] * dims[2] * view->pitch * dnn_cpu_element_size(tensor);
    float *data = view->data ? (float *)((char *)view->data + offset) : NULL;
    return (DnnImage){
        data, dims[1], dims[2], dims[3], view->pitch, .held = dims[1], .format = tensor->format};
}
