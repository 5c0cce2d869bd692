/* Crop, rotation, resize, colour conversion and normalisation in one pass: see DnnSampling. */

#include "driver/tensor.cl"
#include "frames/picture.cl"

enum { ORDER_RGB, ORDER_BGR, ORDER_GRAY };
enum { BORDER_REPEAT, BORDER_FILL, BORDER_FADE };

typedef struct {
    int width, height;
    float transform[2][3];
    int border;
    float fill;
    int order;
    float scale[3], offset[3];
} Sampling;

/* `point` is in pixels of the visible picture, whose edge samples repeat outward. */
INLINE float interpolate(__global const uchar *pixels, Picture picture, Component c, float2 point) {
    int2 shift = (int2)(c.shift_x, c.shift_y);
    int2 corner = (int2)(picture.left, picture.top);
    int2 first = corner >> shift;
    int2 last = (corner + (int2)(picture.width, picture.height) - 1) >> shift;
    float2 position = (point + convert_float2(corner) - (float2)(c.site_x, c.site_y)) /
                      convert_float2((int2)1 << shift);
    position = fmin(fmax(position, convert_float2(first)), convert_float2(last));
    int2 low = convert_int2(position);
    int2 high = min(low + 1, last);
    float2 share = position - convert_float2(low);
    __global const uchar *upper = pixels + c.offset + low.y * c.stride;
    __global const uchar *lower = pixels + c.offset + high.y * c.stride;
    return mix(mix((float)upper[low.x * c.step], (float)upper[high.x * c.step], share.x),
               mix((float)lower[low.x * c.step], (float)lower[high.x * c.step], share.x), share.y);
}

/* How much of the value at `point` comes from the picture and not from the fill. */
INLINE float coverage(float2 point, float2 size, int border) {
    if (border == BORDER_FILL)
        return point.x >= 0 && point.y >= 0 && point.x < size.x && point.y < size.y;
    float2 share = clamp(fmin(point, size - point) + 0.5f, 0.0f, 1.0f);
    return border == BORDER_FADE ? share.x * share.y : 1.0f;
}

KERNEL sample(TENSOR(output), __global const uchar *restrict pixels, Picture picture, Sampling s) {
    Tensor output = OPEN(output, 0);
    int index = get_global_id(0);
    if (index >= s.width * s.height)
        return;
    float u = index % s.width + 0.5f, v = index / s.width + 0.5f;
    float2 point = (float2)(s.transform[0][0] * u + s.transform[0][1] * v + s.transform[0][2],
                            s.transform[1][0] * u + s.transform[1][1] * v + s.transform[1][2]);

    float2 size = (float2)(picture.width, picture.height);
    float inside = coverage(point, size, s.border);
    point = fmin(fmax(point, 0.5f), size - 0.5f);
    float3 values = (float3)(interpolate(pixels, picture, picture.components[0], point), 0, 0);
    if (picture.n_components == 3) {
        values.y = interpolate(pixels, picture, picture.components[1], point);
        values.z = interpolate(pixels, picture, picture.components[2], point);
    }
    float3 rgb = (float3)(APPLY(picture.to_rgb[0], values, 1), APPLY(picture.to_rgb[1], values, 1),
                          APPLY(picture.to_rgb[2], values, 1));
    rgb = clamp(rgb, 0.0f, 255.0f) * inside + s.fill * (1 - inside);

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
