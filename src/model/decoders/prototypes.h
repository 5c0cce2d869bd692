/* Instance masks as weighted sums of a network's prototype maps. */
#pragma once

#include "src/model/decoders/outputs.h"

/* Gives an object, whose box is in input pixels, the mask that is inside where the sum is positive.
 * There is a weight for each channel. */
void dnn_prototypes_apply(const DnnDecoder *decoder, const DnnMap *map, const float *prototypes,
                          const float *weights, DnnObject *object);
