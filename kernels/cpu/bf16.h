/* bf16 is the upper half of a float. */
#pragma once

#include <math.h>
#include <stdint.h>
#include <string.h>

/* The nearest; halves go to the even one. */
static inline uint16_t dnn_to_bf16(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return isnan(value) ? 0x7FC0 : (uint16_t)((bits + 0x7FFF + (bits >> 16 & 1)) >> 16);
}
