/* The colour that a DnnSampling sees at a point of a frame. */

#include "driver/tensor.cl"
#include "frames/picture.cl"
#include "frames/tone-map.cl"

enum { ORDER_RGB, ORDER_BGR, ORDER_GRAY };
enum { BORDER_REPEAT, BORDER_FILL, BORDER_FADE };

typedef struct {
    int width, height;
    float transform[2][3];
    int border;
    float fill;
    int order;
    float scale[3], offset[3];
    int bicubic, antialias, padding;
} Sampling;

#define MAX_FILTER_WIDTH 64.0f
#define BICUBIC_A (-0.5f)

INLINE float filter_weight(bool is_cubic, float distance) {
    float x = fmin(fabs(distance), 2.0f), a = BICUBIC_A;
    if (!is_cubic)
        return fmax(1 - x, 0.0f);
    return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

/* The weighted mean of the samples around `position`. `bounds` are the first and the last. */
INLINE float filter(__global const uchar *pixels, Component c, Depth depth, float2 position,
                    int4 bounds, float2 width, bool is_cubic) {
    float2 radius = width * (is_cubic ? 2 : 1), step = 1 / width;
    int2 low = max(convert_int2(ceil(position - radius)), bounds.xy);
    int2 high = min(convert_int2(position + radius), bounds.zw);
    float2 sums = 0; /* of the values and of the weights */
    for (int j = low.y; j <= high.y; j++) {
        __global const uchar *row = pixels + c.offset + j * c.stride;
        float2 row_sums = 0;
        for (int i = low.x; i <= high.x; i++)
            row_sums += filter_weight(is_cubic, (i - position.x) * step.x) *
                        (float2)(load_sample(row + i * c.step, depth), 1);
        sums += filter_weight(is_cubic, (j - position.y) * step.y) * row_sums;
    }
    return sums.x / sums.y;
}

/* `point` is in pixels of the visible picture, whose edge samples repeat outward. */
INLINE float interpolate(__global const uchar *pixels, Picture picture, Component c, float2 point,
                         Sampling s) {
    int2 shift = (int2)(c.shift_x, c.shift_y);
    int2 corner = (int2)(picture.left, picture.top);
    int2 first = corner >> shift;
    int2 last = (corner + (int2)(picture.width, picture.height) - 1) >> shift;
    float2 position = (point + convert_float2(corner) - (float2)(c.site_x, c.site_y)) /
                      convert_float2((int2)1 << shift);
    position = fmin(fmax(position, convert_float2(first)), convert_float2(last));
    if (s.bicubic || s.antialias) {
        float2 spacing = hypot((float2)(s.transform[0][0], s.transform[1][0]),
                               (float2)(s.transform[0][1], s.transform[1][1]));
        float2 width = fmin(fmax(spacing / convert_float2((int2)1 << shift), 1.0f),
                            s.antialias ? MAX_FILTER_WIDTH : 1);
        return filter(pixels, c, picture.depth, position, (int4)(first, last), width, s.bicubic);
    }
    int2 low = convert_int2(position);
    int2 high = min(low + 1, last);
    float2 share = position - convert_float2(low);
    __global const uchar *upper = pixels + c.offset + low.y * c.stride;
    __global const uchar *lower = pixels + c.offset + high.y * c.stride;
    int left = low.x * c.step, right = high.x * c.step;
    int4 v = (int4)(upper[left], upper[right], lower[left], lower[right]);
    if (picture.depth.mask > 255) {
        int4 second = (int4)(upper[left + 1], upper[right + 1], lower[left + 1], lower[right + 1]);
        v = picture.depth.is_big_endian ? v << 8 | second : second << 8 | v;
    }
    float2 rows = mix(convert_float2(v.xz), convert_float2(v.yw), share.x);
    return mix(rows.x, rows.y, share.y);
}

/* How much of the value at `point` comes from the picture and not from the fill. */
INLINE float coverage(float2 point, float2 size, int border) {
    if (border == BORDER_FILL)
        return point.x >= 0 && point.y >= 0 && point.x < size.x && point.y < size.y;
    float2 share = clamp(fmin(point, size - point) + 0.5f, 0.0f, 1.0f);
    return border == BORDER_FADE ? share.x * share.y : 1.0f;
}

/* R, G and B from 0 to 255. */
INLINE float3 color_at(__global const uchar *pixels, Picture picture, Sampling s, float2 point) {
    float2 size = (float2)(picture.width, picture.height);
    float inside = coverage(point, size, s.border);
    point = fmin(fmax(point, 0.5f), size - 0.5f);
    float3 values = (float3)(interpolate(pixels, picture, picture.components[0], point, s), 0, 0);
    if (picture.n_components == 3) {
        values.y = interpolate(pixels, picture, picture.components[1], point, s);
        values.z = interpolate(pixels, picture, picture.components[2], point, s);
    }
    float3 rgb = (float3)(APPLY(picture.to_rgb[0], values, 1), APPLY(picture.to_rgb[1], values, 1),
                          APPLY(picture.to_rgb[2], values, 1));
    rgb = clamp(rgb, 0.0f, 255.0f);
    if (picture.transfer != TRANSFER_SDR)
        rgb = map_to_sdr(picture.transfer, rgb);
    return rgb * inside + s.fill * (1 - inside);
}
