/* A network's output becomes pixels: see DnnRendering. A work-item has two by two of them. */

#include "frames/color.cl"

#define N_DEPTH_COLORS 5

enum { RENDER_COLOR, RENDER_LUMA, RENDER_SOURCE, RENDER_DEPTH };

typedef struct {
    int output, width, height, channels, cell_step, channel_step;
} Map;

typedef struct {
    int x, y, width, height;
    int feather[2];
    int enlargement;
    float to_input[2][3];
    int input_size[2];
    int kind;
    Map color, matte;
    float scale[3], offset[3];
    int is_bgr, alpha_offset, keeps_matte;
    float fill[3];
    float depth_colors[N_DEPTH_COLORS][3];
} Rendering;

/* NaN becomes 0. */
#define WITHIN(value, most) fmin(fmax(value, 0.0f), most)

INLINE float3 load_cell(__global const float *at, Map map) {
    return map.channels < 3 ? (float3)at[0]
                            : (float3)(at[0], at[map.channel_step], at[2 * map.channel_step]);
}

/* One channel counts as three. */
INLINE float3 read_map(__global const float *values, Map map, float2 point, float2 input_size) {
    float2 size = (float2)(map.width, map.height);
    /* A quotient need not be exact, and the usual case must be. */
    float2 position = WITHIN(
        (size.x == input_size.x && size.y == input_size.y ? point : point * size / input_size) -
            0.5f,
        size - 1);
    float2 share = position - floor(position);
    int right = share.x > 0 ? map.cell_step : 0,
        below = share.y > 0 ? map.width * map.cell_step : 0;
    values += ((int)position.y * map.width + (int)position.x) * map.cell_step;
    return mix(mix(load_cell(values, map), load_cell(values + right, map), share.x),
               mix(load_cell(values + below, map), load_cell(values + below + right, map), share.x),
               share.y);
}

INLINE float3 depth_color(Rendering r, float value) {
    float position = WITHIN(value, 255.0f) * ((N_DEPTH_COLORS - 1) / 255.0f);
    float3 sum = 0;
    UNROLL for (int i = 0; i < N_DEPTH_COLORS; i++) {
        float3 color = (float3)(r.depth_colors[i][0], r.depth_colors[i][1], r.depth_colors[i][2]);
        sum += color * fmax(1 - fabs(position - i), 0.0f);
    }
    return sum;
}

/* R, G, B, and the alpha from 0 to 1. */
INLINE float4 color_of_pixel(Rendering r, __global const float *color, __global const float *matte,
                             __global const uchar *pixels, Picture source, float2 centre) {
    float2 point =
        (float2)(r.to_input[0][0] * centre.x + r.to_input[0][1] * centre.y + r.to_input[0][2],
                 r.to_input[1][0] * centre.x + r.to_input[1][1] * centre.y + r.to_input[1][2]);
    float2 size = (float2)(r.input_size[0], r.input_size[1]);
    float3 rgb = r.color.channels ? read_map(color, r.color, point, size) : (float3)0;
    rgb = rgb * (float3)(r.scale[0], r.scale[1], r.scale[2]) +
          (float3)(r.offset[0], r.offset[1], r.offset[2]);
    rgb = r.color.channels < 3 ? rgb.xxx : r.is_bgr ? rgb.zyx : rgb;
    if (r.kind == RENDER_DEPTH) {
        rgb = depth_color(r, rgb.x);
    } else if (r.kind != RENDER_COLOR) {
        const Sampling plain = {0};
        float3 seen = color_at(pixels, source, plain, centre / r.enlargement);
        rgb = r.kind == RENDER_SOURCE
                  ? seen
                  : WITHIN(rgb, 255.0f) + seen - dot(seen, (float3)(0.299f, 0.587f, 0.114f));
    }
    float alpha = r.matte.channels ? WITHIN(read_map(matte, r.matte, point, size).x, 1.0f) : 1;
    float shown = r.keeps_matte ? 1 : alpha;
    return (float4)(WITHIN(rgb, 255.0f) * shown +
                        (float3)(r.fill[0], r.fill[1], r.fill[2]) * (1 - shown),
                    r.keeps_matte ? alpha : 1);
}

INLINE void store_mixed(__global uchar *at, Depth depth, float value, float share) {
    if (share < 1)
        value = value * share + load_sample(at, depth) * (1 - share);
    store_sample(at, depth, (int)(value + 0.5f));
}

INLINE float fade(int position, int feather) {
    return position < feather ? (position + 1.0f) / (feather + 1) : 1;
}

/* The maps start `starts` floats into their buffers. */
KERNEL render(__global uchar *pixels, Picture target, __global const uchar *source_pixels,
              Picture source, __global const float *color, __global const float *matte,
              uint2 starts, Rendering r) {
    int2 place = 2 * (int2)(get_global_id(0), get_global_id(1));
    if (place.x >= r.width)
        return;
    int2 corner = place + (int2)(r.x, r.y),
         last = min((int2)(r.width, r.height) - place - 1, (int2)1);
    float share = fade(place.x, r.feather[0]) * fade(place.y, r.feather[1]);
    float4 block[4];
    UNROLL for (int i = 0; i < 4; i++) {
        float2 centre = convert_float2(corner + min((int2)(i & 1, i >> 1), last)) + 0.5f;
        block[i] =
            color_of_pixel(r, color + starts.x, matte + starts.y, source_pixels, source, centre);
    }
    UNROLL for (int index = 0; index < 3; index++) {
        Component c = target.components[index];
        UNROLL for (int i = 0; i < 4; i++) {
            int x = i & 1, y = i >> 1;
            if (index >= target.n_components || x > last.x || y > last.y || (x & c.shift_x) ||
                (y & c.shift_y))
                continue;
            float4 upper = c.shift_x ? (block[i] + block[i | 1]) / 2 : block[i];
            float4 lower = c.shift_x ? (block[i | 2] + block[3]) / 2 : block[i | 2];
            float4 mean = c.shift_y ? (upper + lower) / 2 : upper;
            __global uchar *at = pixels + (c.offset + ((corner.y + y) >> c.shift_y) * c.stride +
                                           ((corner.x + x) >> c.shift_x) * c.step);
            store_mixed(at, target.depth, APPLY(target.from_rgb[index], mean, 1), share);
            if (index == 0 && r.alpha_offset)
                store_mixed(at + r.alpha_offset, target.depth, mean.w * target.depth.mask, share);
        }
    }
}
