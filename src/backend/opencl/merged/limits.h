/* What all the steps in a merged launch have to share. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

#define DNN_CL_MERGED_GROUP 128
/* The table must fit 64 KiB of constant memory, and a row with its arguments takes under 512 B. */
#define DNN_CL_MOST_MERGED_STEPS 128

/* For each work-item, so that a compute unit's 64 Ki registers hold all its groups. */
static inline int dnn_cl_merged_registers(const DnnClBackend *backend) {
    return MIN(65536 / DNN_CL_MERGED_GROUP / backend->merged_groups / 8 * 8, 255);
}
