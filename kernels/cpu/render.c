#include "kernels/cpu/render.h"

#include "kernels/cpu/picture.h"

/* NaN becomes 0. */
static float within(float value, float most) {
    return value > 0 ? (value < most ? value : most) : 0;
}

/* Reads every channel at a point of the enlarged input. */
static void read_map(const DnnRendering *r, const DnnRenderMap *map, const float *values,
                     const float point[2], float *read) {
    float x = within(point[0] * ((float)map->width / (float)r->input_size[0]) - 0.5F,
                     (float)map->width - 1);
    float y = within(point[1] * ((float)map->height / (float)r->input_size[1]) - 0.5F,
                     (float)map->height - 1);
    float across = x - (float)(int)x, down = y - (float)(int)y;
    ptrdiff_t right = across > 0 ? map->cell_step : 0;
    ptrdiff_t below = down > 0 ? (ptrdiff_t)map->width * map->cell_step : 0;
    const float *at = values + ((ptrdiff_t)y * map->width + (ptrdiff_t)x) * map->cell_step;
    for (int c = 0; c < map->channels; c++, at += map->channel_step) {
        float upper = at[0] + (at[right] - at[0]) * across;
        read[c] = upper + (at[below] + (at[below + right] - at[below]) * across - upper) * down;
    }
}

static float depth_color(const float colors[][3], float value, int channel) {
    float position = within(value, 255) * ((DNN_N_DEPTH_COLORS - 1) / 255.001F);
    int low = (int)position;
    return colors[low][channel] +
           (colors[low + 1][channel] - colors[low][channel]) * (position - (float)low);
}

/* R, G, B, and the alpha from 0 to 1. `source` is that of this pixel. */
static void color_of_pixel(const DnnRendering *r, DnnRenderInputs inputs, int x, int y,
                           float rgba[4]) {
    const float *source = inputs.source;
    float point[2], values[3] = {0}, matte[3] = {1};
    for (int i = 0; i < 2; i++)
        point[i] = r->to_input[i][0] * ((float)x + 0.5F) + r->to_input[i][1] * ((float)y + 0.5F) +
                   r->to_input[i][2];
    if (r->color.channels)
        read_map(r, &r->color, inputs.color, point, values);
    if (r->matte.channels)
        read_map(r, &r->matte, inputs.matte, point, matte);
    float shown = r->keeps_matte ? 1 : within(matte[0], 1);
    for (int c = 0; c < 3; c++) {
        int k = r->color.channels < 3 ? 0 : r->is_bgr ? 2 - c : c;
        float value = values[k] * r->scale[k] + r->offset[k];
        if (r->kind == DNN_RENDER_DEPTH)
            value = depth_color(r->depth_colors, value, c);
        else if (r->kind == DNN_RENDER_SOURCE)
            value = source[c];
        else if (r->kind == DNN_RENDER_LUMA)
            value =
                within(value, 255) + source[c] -
                (DNN_LUMA_RED * source[0] + DNN_LUMA_GREEN * source[1] + DNN_LUMA_BLUE * source[2]);
        rgba[c] = within(value, 255) * shown + r->fill[c] * (1 - shown);
    }
    rgba[3] = r->keeps_matte ? within(matte[0], 1) : 1;
}

static void store(const DnnPicture *target, uint8_t *at, float value, float share) {
    if (share < 1)
        value = value * share + (float)dnn_load_sample(target, at) * (1 - share);
    dnn_store_sample(target, at, (int)(within(value, UINT16_MAX) + 0.5F));
}

/* Up to two by two pixels. */
typedef struct {
    int x, y, width, height;
    float pixels[2][2][4];
    float share; /* of the new pixels over the old */
} Block;

static void store_component(const DnnPicture *target, int index, const Block *block) {
    const DnnComponent *c = &target->components[index];
    const float *from_rgb = target->from_rgb[index];
    for (int j = 0; j < block->height; j += 1 << c->shift_y) {
        for (int i = 0; i < block->width; i += 1 << c->shift_x) {
            int right = c->shift_x ? block->width - 1 : i, low = c->shift_y ? block->height - 1 : j;
            float sum = 0;
            for (int k = 0; k < 3; k++)
                sum += from_rgb[k] * (block->pixels[j][i][k] + block->pixels[j][right][k] +
                                      block->pixels[low][i][k] + block->pixels[low][right][k]);
            store(target,
                  dnn_component_sample(target, c, (block->x + i) >> c->shift_x,
                                       (block->y + j) >> c->shift_y),
                  sum / 4 + from_rgb[3], block->share);
        }
    }
}

static float fade(int position, int feather) {
    return position < feather ? (float)(position + 1) / (float)(feather + 1) : 1;
}

void dnn_render_rows(const DnnRendering *rendering, DnnRenderInputs inputs,
                     const DnnPicture *target, int y) {
    const DnnRendering r = *rendering;
    const DnnPicture picture = *target; /* copies, which the stores cannot change */
    for (int x = 0; x < r.width; x += 2) {
        Block block = {r.x + x, y, x + 1 < r.width ? 2 : 1, y + 1 < r.y + r.height ? 2 : 1,
                       .share = fade(x, r.feather[0]) * fade(y - r.y, r.feather[1])};
        for (int j = 0; j < block.height; j++) {
            for (int i = 0; i < block.width; i++) {
                DnnRenderInputs own = {inputs.color, inputs.matte,
                                       inputs.source + 3 * ((ptrdiff_t)j * r.width + x + i)};
                color_of_pixel(&r, own, block.x + i, y + j, block.pixels[j][i]);
                if (r.alpha_offset)
                    store(&picture,
                          dnn_component_sample(&picture, picture.components, block.x + i, y + j) +
                              r.alpha_offset,
                          block.pixels[j][i][3] * (float)dnn_sample_mask(&picture), block.share);
            }
        }
        for (int index = 0; index < picture.n_components; index++)
            store_component(&picture, index, &block);
    }
}
