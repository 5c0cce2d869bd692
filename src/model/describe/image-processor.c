#include "src/model/describe/image-processor.h"

#include <math.h>

#include "src/backend/frame.h"
#include "src/base/keys.h"

enum { PIL_BILINEAR = 2, PIL_BICUBIC, PIL_LAST = 5 };

/* From this side on, ConvNeXt's processor stretches the picture and crops nothing. */
#define LEAST_UNCROPPED_SIDE 384
#define LEVIT_CROP_SHARE 0.875

typedef struct {
    int size[2];           /* 0 unless both are fixed */
    int shortest, longest; /* 0: not given */
    bool is_bound;         /* the picture is fitted into `size` */
} Size;

static int read_side(DnnKeys *keys, const char *key) {
    return dnn_keys_int(keys, key, 0, 1, DNN_MAX_FRAME_SIDE);
}

static bool is_kind(DnnKeys *keys, const char *pattern) {
    const char *kind = dnn_keys_string(keys, "image_processor_type",
                                       dnn_keys_string(keys, "feature_extractor_type", ""));
    return g_regex_match_simple(pattern, kind, G_REGEX_CASELESS, 0);
}

/* Older files have one number, for the side of a square or for the shorter side. */
static Size read_size(DnnKeys *keys, const char *key, bool is_square) {
    Size size = {0};
    if (dnn_keys_is_array(keys, key)) {
        int sides[2] = {0};
        dnn_keys_ints(keys, key, sides, 2, 2, 1, DNN_MAX_FRAME_SIDE);
        return (Size){.size = {sides[1], sides[0]}};
    }
    if (!dnn_keys_is_object(keys, key)) {
        int side = read_side(keys, key);
        return is_square ? (Size){.size = {side, side}}
                         : (Size){.shortest = side, .longest = read_side(keys, "max_size")};
    }
    DnnKeys *sides = dnn_keys_object(keys, key);
    size.is_bound = dnn_keys_has(sides, "max_width");
    size.size[0] = read_side(sides, size.is_bound ? "max_width" : "width");
    size.size[1] = read_side(sides, size.is_bound ? "max_height" : "height");
    size.shortest = read_side(sides, "shortest_edge");
    size.longest = read_side(sides, "longest_edge");
    if (size.longest && !size.shortest)
        return (Size){.size = {size.longest, size.longest}, .is_bound = true};
    return size;
}

static void set_size(DnnImageProcessor *self, int width, int height, DnnFit fit,
                     double crop_share) {
    self->size[0] = width;
    self->size[1] = height;
    self->fit = fit;
    self->crop_share = fmin(crop_share, 1);
}

static void read_geometry(DnnImageProcessor *self, DnnKeys *keys) {
    double share =
        dnn_keys_number(keys, "crop_pct", is_kind(keys, "^Levit") ? LEVIT_CROP_SHARE : 1, 0.01, 1);
    bool crops = dnn_keys_bool(keys, "do_center_crop", false);
    bool is_square = is_kind(keys, "^(DeiT|Beit)") ||
                     !(crops || dnn_keys_has(keys, "crop_pct") || dnn_keys_has(keys, "max_size"));
    Size size = read_size(keys, "size", is_square), crop = read_size(keys, "crop_size", true);
    if (crops && crop.size[0] && (size.shortest || size.size[0]))
        set_size(self, crop.size[0], crop.size[1], size.shortest ? DNN_FIT_CROP : DNN_FIT_STRETCH,
                 share * (size.shortest ? MIN(crop.size[0], crop.size[1]) / (double)size.shortest
                                        : crop.size[0] / (double)size.size[0]));
    else if (size.shortest && dnn_keys_has(keys, "crop_pct") &&
             size.shortest < LEAST_UNCROPPED_SIDE)
        set_size(self, size.shortest, size.shortest, DNN_FIT_CROP, share);
    else if (size.shortest)
        set_size(self, size.longest ? size.longest : size.shortest, size.shortest, DNN_FIT_STRETCH,
                 1);
    else
        set_size(self, size.size[0], size.size[1],
                 size.is_bound ? DNN_FIT_LETTERBOX : DNN_FIT_STRETCH, 1);
}

static void read_channels(DnnKeys *keys, const char *key, float values[3]) {
    dnn_keys_require(keys, key);
    if (dnn_keys_is_array(keys, key))
        dnn_keys_channels(keys, key, values);
    else
        values[0] = values[1] = values[2] =
            (float)dnn_keys_number(keys, key, 0, -G_MAXFLOAT, G_MAXFLOAT);
}

/* The last two keys are EfficientNet's: it subtracts 1 after scaling, and divides twice. */
static void read_scaling(DnnImageProcessor *self, DnnKeys *keys) {
    float mean[3] = {0, 0, 0}, std[3] = {1, 1, 1};
    bool rescales = dnn_keys_bool(keys, "do_rescale", true);
    double factor = rescales ? dnn_keys_number(keys, "rescale_factor", 1 / 255.0, 1e-9, 1e9) : 1;
    if (dnn_keys_bool(keys, "do_normalize",
                      dnn_keys_has(keys, "image_mean") && !is_kind(keys, "^MobileViT"))) {
        read_channels(keys, "image_mean", mean);
        read_channels(keys, "image_std", std);
    }
    int offset = rescales && dnn_keys_bool(keys, "rescale_offset", false);
    bool divides_twice = dnn_keys_bool(keys, "include_top", false);
    for (int c = 0; c < 3; c++) {
        int from = self->is_bgr ? 2 - c : c;
        if (std[from] == 0)
            dnn_keys_fail(keys, "image_std", "holds a zero, which cannot be divided by");
        self->mean[c] = ((double)mean[from] + offset) / factor;
        self->std[c] = (double)std[from] * (divides_twice ? std[from] : 1) / factor;
    }
}

gboolean dnn_image_processor_read(DnnImageProcessor *processor, const char *path, GError **error) {
    g_autoptr(DnnKeys) keys = dnn_keys_read_foreign(path, error);
    if (!keys)
        return FALSE;
    processor->is_bicubic =
        dnn_keys_int(keys, "resample", PIL_BILINEAR, 0, PIL_LAST) == PIL_BICUBIC;
    processor->is_bgr = dnn_keys_bool(keys, "do_flip_channel_order",
                                      dnn_keys_bool(keys, "do_flip_channels", false));
    read_geometry(processor, keys);
    read_scaling(processor, keys);
    return dnn_keys_finish(keys, error);
}
