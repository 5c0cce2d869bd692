/* Lays patches over a frame: see DnnPatch. A work-item owns one sample of one component
 * (dimension 2) and applies the patches to it in order, so they may overlap. */

#include "driver/tensor.cl"
#include "frames/picture.cl"

/* `data` starts with one of these for each patch; `start` is the word where its pixels begin. */
typedef struct {
    int x, y, width, height, start;
} Patch;

/* The sum of a patch's (R, G, B, A) over the pixels from `low` up to `high`. */
INLINE float4 sum_patch(__global const uint *data, Patch patch, int2 low, int2 high) {
    float4 sum = 0;
    for (int y = max(low.y, patch.y); y < min(high.y, patch.y + patch.height); y++) {
        for (int x = max(low.x, patch.x); x < min(high.x, patch.x + patch.width); x++) {
            uint pixel = data[patch.start + (y - patch.y) * patch.width + x - patch.x];
            sum += convert_float4((uint4)pixel >> (uint4)(16, 8, 0, 24) & 0xFF);
        }
    }
    return sum;
}

/* `area` bounds all patches: the visible pixels from (x, y) up to (z, w). */
KERNEL blend(__global uchar *pixels, Picture picture, __global const uint *data, int n_patches,
             int4 area) {
    int index = get_global_id(2);
    Component c = picture.components[index];
    int2 shift = (int2)(c.shift_x, c.shift_y);
    int2 corner = (int2)(picture.left, picture.top);
    int2 sample = ((corner + area.xy) >> shift) + (int2)(get_global_id(0), get_global_id(1));
    int2 low = max((sample << shift) - corner, (int2)0);
    int2 high = min(((sample + 1) << shift) - corner, (int2)(picture.width, picture.height));
    if (low.x >= area.z || low.y >= area.w)
        return;

    __global uchar *at = pixels + c.offset + sample.y * c.stride + sample.x * c.step;
    float served = (high.x - low.x) * (high.y - low.y);
    for (int i = 0; i < n_patches; i++) {
        float4 mean = sum_patch(data, ((__global const Patch *)data)[i], low, high) / served;
        float alpha = mean.w / 255;
        if (alpha > 0)
            store_sample(at, picture.depth,
                         (int)(APPLY(picture.from_rgb[index], mean, alpha) +
                               load_sample(at, picture.depth) * (1 - alpha) + 0.5f));
    }
}
