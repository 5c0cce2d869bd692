/* No objects: a stage whose decoder makes none reports its outputs as they are. */
#include "src/model/decoder.h"

const DnnDecoderType dnn_raw_decoder = {.name = "raw", .size = sizeof(DnnDecoder)};
