/* The steps of kernels/tone-map.h, in vectors. */
#pragma once

#include "kernels/cpu/simd/activation.h"
#include "kernels/picture.h"
#include "kernels/tone-map.h"

/* For x >= 0. The logarithm is the series of 2 atanh((m - 1) / (m + 1)), for a mantissa m around 1.
 */
INLINE Vec vec_power(Vec x, float exponent) {
    const int32_t root_of_half = 0x3F3504F3;
    const IntVec twos = ((IntVec)x - root_of_half) >> 23;
    const Vec mantissa = (Vec)((BitVec)x - ((BitVec)twos << 23));
    const Vec t = (mantissa - 1) / (mantissa + 1), square = t * t;
    const Vec series = ((square * (2.0F / 7) + 2.0F / 5) * square + 2.0F / 3) * square + 2;
    return vec_exp((t * series + __builtin_convertvector(twos, Vec) / LOG2_E) * exponent);
}

INLINE Vec pq_light(Vec signal) {
    const Vec root = vec_power(signal, 1 / DNN_PQ_M2);
    const Vec ratio = vec_max(root - DNN_PQ_C1, vec_zero()) / (DNN_PQ_C2 - DNN_PQ_C3 * root);
    return DNN_PQ_PEAK * vec_power(ratio, 1 / DNN_PQ_M1);
}

INLINE Vec hlg_scene_light(Vec signal) {
    const IntVec is_dark = signal <= vec_set(0.5F);
    const Vec bright = (vec_exp((signal - DNN_HLG_C) / DNN_HLG_A) + DNN_HLG_B) / 12;
    return (Vec)((is_dark & (IntVec)(signal * signal / 3)) | (~is_dark & (IntVec)bright));
}

INLINE Vec weighted(const float weights[3], const Vec values[3]) {
    return weights[0] * values[0] + weights[1] * values[1] + weights[2] * values[2];
}

static inline void map_to_sdr(DnnTransfer transfer, Vec rgb[3]) {
    Vec wide[3], light[3], largest = vec_set(DNN_KNEE), gain = vec_set(1);
    for (int c = 0; c < 3; c++)
        wide[c] =
            transfer == DNN_TRANSFER_PQ ? pq_light(rgb[c] / 255) : hlg_scene_light(rgb[c] / 255);
    if (transfer == DNN_TRANSFER_HLG)
        gain = DNN_HLG_PEAK * vec_power(weighted(dnn_bt2020_luma, wide), DNN_HLG_GAMMA - 1);
    for (int c = 0; c < 3; c++) {
        light[c] = vec_max(gain * weighted(dnn_bt2020_to_bt709[c], wide), vec_zero());
        largest = vec_max(largest, light[c]);
    }
    const Vec excess = (largest - DNN_KNEE) / (1 - DNN_KNEE);
    const Vec factor = (DNN_KNEE + (1 - DNN_KNEE) * excess / (1 + excess)) / largest;
    for (int c = 0; c < 3; c++)
        rgb[c] = 255 * vec_power(light[c] * factor, 1 / DNN_SDR_GAMMA);
}
