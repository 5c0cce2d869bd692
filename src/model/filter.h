/* Models that make pictures. */
#pragma once

#include "src/model/decoders/picture.h"
#include "src/model/model.h"

/* Loads a manifest with one `picture` or `depth` stage, or a network alone, which is taken to give
 * a picture. An input whose size is open gets about that of the frames. */
DnnModel *dnn_filter_model_load(const char *name, int width, int height, GError **error);

static inline const DnnPictureDecoder *dnn_filter_decoder(const DnnModel *model) {
    return (const DnnPictureDecoder *)model->manifest->stages->decoder;
}

/* Whether the network sees the frame's pixels as they are, in as many tiles as that takes.
 * Otherwise it sees the whole frame, resized. */
bool dnn_filter_uses_tiles(const DnnModel *model);

/* Whether frames of another size may need the model to be loaded anew. */
bool dnn_filter_follows_size(const DnnModel *model);
