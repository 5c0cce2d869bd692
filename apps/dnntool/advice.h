/* Why OpenCL does not offer a GPU, and what to do about it. */
#pragma once

#include "apps/dnntool/gpus.h"
#include "apps/dnntool/icd.h"

/* An array of paragraphs, which frees them: each is a cause and its remedy. It is empty if OpenCL
 * offers a GPU, and one of each maker in `gpus`. */
GPtrArray *dnn_advise(const DnnIcdSetup *setup, const GPtrArray *gpus);
