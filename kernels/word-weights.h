/* The order of a dense convolution's weights where several terms fill a word of four bytes, as the
 * processors' dot products want them: [block of outputs][word of the sum][output in the block]. The
 * sum runs through the taps, and in each through the inputs, with zeros up to a whole word. */
#pragma once

#include <stddef.h>

#define DNN_WORD_BYTES 4
#define DNN_BLOCK_OUTPUTS 16

/* In words, for sums of `depth` words. */
static inline size_t dnn_word_index(size_t output, size_t word, size_t depth) {
    return (output / DNN_BLOCK_OUTPUTS * depth + word) * DNN_BLOCK_OUTPUTS +
           output % DNN_BLOCK_OUTPUTS;
}

static inline size_t dnn_whole_blocks(size_t outputs) {
    return (outputs + DNN_BLOCK_OUTPUTS - 1) / DNN_BLOCK_OUTPUTS * DNN_BLOCK_OUTPUTS;
}
