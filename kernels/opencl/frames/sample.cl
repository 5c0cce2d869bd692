/* Crop, rotation, resize, colour conversion and normalisation in one pass: see DnnSampling. */

#include "frames/color.cl"

/* A launch serves up to 16 slots, each with a frame and a transform of its own. */
#define EACH_SLOT(F)                                                                               \
    F(0) F(1) F(2) F(3) F(4) F(5) F(6) F(7) F(8) F(9) F(10) F(11) F(12) F(13) F(14) F(15)
#define FRAME_ARGUMENT(slot) , __global const uchar *restrict pixels##slot
#define CHOOSE_FRAME(slot)                                                                         \
    case slot:                                                                                     \
        pixels = pixels##slot;                                                                     \
        set_transform(&s, transforms.of_slot[slot]);                                               \
        break;

typedef struct {
    float of_slot[16][2][3];
} Transforms;

INLINE void set_transform(Sampling *s, const float transform[2][3]) {
    UNROLL for (int i = 0; i < 6; i++) s->transform[i / 3][i % 3] = transform[i / 3][i % 3];
}

KERNEL sample(TENSOR(output), Picture picture, Sampling shared,
              Transforms transforms EACH_SLOT(FRAME_ARGUMENT)) {
    __global const uchar *pixels = pixels0;
    Sampling s = shared;
    switch (get_group_id(2)) { EACH_SLOT(CHOOSE_FRAME) }
    Tensor output = OPEN(output, 0);
    int index = get_global_id(0);
    if (index >= s.width * s.height)
        return;
    float u = index % s.width + 0.5f, v = index / s.width + 0.5f;
    float2 point = (float2)(s.transform[0][0] * u + s.transform[0][1] * v + s.transform[0][2],
                            s.transform[1][0] * u + s.transform[1][1] * v + s.transform[1][2]);

    float3 rgb = index % s.width < s.width - s.padding ? color_at(pixels, picture, s, point)
                                                       : (float3)s.fill;
    if (s.order == ORDER_GRAY) {
        store1(output, index,
               dot(rgb, (float3)(0.299f, 0.587f, 0.114f)) * s.scale[0] + s.offset[0]);
        return;
    }
    float3 ordered = s.order == ORDER_BGR ? rgb.zyx : rgb;
    store1(output, index * 3, ordered.x * s.scale[0] + s.offset[0]);
    store1(output, index * 3 + 1, ordered.y * s.scale[1] + s.offset[1]);
    store1(output, index * 3 + 2, ordered.z * s.scale[2] + s.offset[2]);
}
