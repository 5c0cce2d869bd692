/* IEEE 754 half-precision numbers. */
#pragma once

#include <glib.h>
#include <math.h>

/* Exact. Khronos's cl_half_to_float() overflows a signed shift, and needs OpenCL's headers. */
static inline float dnn_half_to_float(guint16 bits) {
    int exponent = bits >> 10 & 0x1f, fraction = bits & 0x3ff;
    float size = exponent ? (float)(fraction + 0x400) * (float)(1U << exponent) * 0x1p-25F
                          : (float)fraction * 0x1p-24F;
    if (exponent == 0x1f)
        size = fraction ? NAN : INFINITY;
    return bits & 0x8000 ? -size : size;
}
