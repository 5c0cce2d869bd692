/* Layers as exporters spell them out, for the tests of the patterns and for random networks. */
#pragma once

#include "src/import/lower.h"

/* x [..., in] to [..., channels], with seeded weights and a bias that is a node of its own. */
DnnTensor *spelled_dense(DnnBuilder *b, DnnTensor *x, int channels);

#define N_GELU_FORMS 5
DnnTensor *spelled_gelu(DnnBuilder *b, DnnTensor *x, int form);

/* With a scale and an offset for each position of `axis`. The forms are ONNX's own, one with a
 * power and a second subtraction, Keras's, and an RMS norm. */
#define N_NORM_FORMS 4
DnnTensor *spelled_norm(DnnBuilder *b, DnnTensor *x, int axis, int form);

typedef enum {
    ATTENTION_PACKED = 1 << 0,       /* one dense layer for all three operands */
    ATTENTION_SCALES_FIRST = 1 << 1, /* the operands, and not the scores */
    ATTENTION_BIASED = 1 << 2,
    ATTENTION_MASKED = 1 << 3, /* by Where, with a guard against NaN after the softmax */
    ATTENTION_SCALES_HEADS = 1 << 4,
    N_ATTENTION_FORMS = 1 << 5,
} AttentionForm;

/* Self-attention over x [batch, positions, channels], with the projection after it. */
DnnTensor *spelled_attention(DnnBuilder *b, DnnTensor *x, int heads, int depth, unsigned form);
