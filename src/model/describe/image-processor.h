/* What one of the image processors of Hugging Face's transformers does to a picture. */
#pragma once

#include "src/base/error.h"
#include "src/model/region-rule.h"

typedef struct {
    int size[2]; /* the width and height that it gives; 0: it does not say */
    DnnFit fit;
    double crop_share; /* of the resized picture's sides */
    bool is_bicubic, is_bgr;
    double mean[3], std[3]; /* of bytes */
} DnnImageProcessor;

/* `path` is a preprocessor_config.json. */
gboolean dnn_image_processor_read(DnnImageProcessor *processor, const char *path, GError **error);
