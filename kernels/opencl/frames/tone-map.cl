/* The steps of kernels/tone-map.h, with its constants. */

enum { TRANSFER_SDR, TRANSFER_PQ, TRANSFER_HLG };

#define KNEE 0.7f

/* Shorter than powr(), whose code would slow every first start. */
INLINE float3 power(float3 x, float exponent) {
    return exp2(log2(fmax(x, 1e-30f)) * exponent);
}

INLINE float3 pq_light(float3 signal) {
    float3 root = power(signal, 1 / 78.84375f);
    return 10000.0f / 203 *
           power((root - 0.8359375f) / (18.8515625f - 18.6875f * root), 1 / 0.1593017578125f);
}

INLINE float3 hlg_light(float3 signal) {
    float3 bright = (exp((signal - 0.55991073f) / 0.17883277f) + 0.28466892f) / 12;
    float3 scene = signal <= 0.5f ? signal * signal / 3 : bright;
    return 1000.0f / 203 * scene * power(dot(scene, (float3)(0.2627f, 0.6780f, 0.0593f)), 0.2f);
}

INLINE float3 map_to_sdr(int transfer, float3 rgb) {
    float3 wide = transfer == TRANSFER_PQ ? pq_light(rgb / 255) : hlg_light(rgb / 255);
    float3 light = (float3)(dot(wide, (float3)(1.6605f, -0.5876f, -0.0728f)),
                            dot(wide, (float3)(-0.1246f, 1.1329f, -0.0083f)),
                            dot(wide, (float3)(-0.0182f, -0.1006f, 1.1187f)));
    float largest = fmax(fmax(light.x, light.y), fmax(light.z, KNEE));
    float excess = (largest - KNEE) / (1 - KNEE);
    return 255 * power(light * ((KNEE + (1 - KNEE) * excess / (1 + excess)) / largest), 1 / 2.4f);
}
