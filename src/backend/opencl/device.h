/* The installed OpenCL devices and their limits. */
#pragma once

#include <stdbool.h>

#include "src/backend/opencl/calls.h"

typedef struct {
    cl_device_id id;
    char name[128], platform[128], version[128], driver[128];
    cl_device_type type;
    cl_uint vendor; /* the maker's PCI id, where it has one */
    cl_uint compute_units, megahertz;
    size_t max_group; /* work-items along dimension 0 */
    cl_ulong local_memory, global_memory, max_allocation;
    bool unified_memory;   /* it shares the host's memory */
    bool has_local_memory; /* of its own, and not just a part of the global one */
    bool nvidia;
    bool builds_in_parallel; /* not every driver survives two builds at once */
    int lanes;               /* multiply-adds that a compute unit does each cycle; a guess */
    bool usable;             /* available, with a compiler, and OpenCL 1.2 or later */
} DnnClDevice;

DnnClDevice dnn_cl_device_query(cl_device_id id);

/* See dnn_cl_context_open() for `wanted` and the errors. */
gboolean dnn_cl_device_find(const char *wanted, DnnClDevice *device, GError **error);

static inline bool dnn_cl_device_is_gpu(const DnnClDevice *device) {
    return device->type & CL_DEVICE_TYPE_GPU;
}
