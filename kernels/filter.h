/* The two filters with which pictures and tensors are resized. */
#pragma once

#include <stdbool.h>

/* In pixels, before any widening. */
static inline float dnn_filter_radius(bool is_cubic) {
    return is_cubic ? 2 : 1;
}

/* A triangle, or Keys's cubic with the coefficient `a`. */
static inline float dnn_filter_weight(bool is_cubic, float a, float distance) {
    const float x = distance < 0 ? -distance : distance;
    if (!is_cubic)
        return x < 1 ? 1 - x : 0;
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}
