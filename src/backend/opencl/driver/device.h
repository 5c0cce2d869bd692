/* The installed OpenCL devices and their limits. */
#pragma once

#include <stdbool.h>

#include "src/backend/opencl/driver/calls.h"

typedef enum {
    DNN_CL_OTHER_MAKER,
    DNN_CL_NVIDIA,
    DNN_CL_AMD,
    DNN_CL_INTEL,
    DNN_CL_ARM,
    DNN_CL_QUALCOMM,
} DnnClGpuMaker;

typedef struct DnnClDevice {
    cl_device_id id;
    const char *name, *platform, *version, *driver; /* interned; empty if withheld */
    cl_device_type type;
    cl_uint vendor;      /* the maker's PCI id, where it has one */
    DnnClGpuMaker maker; /* whatever the driver; OTHER for a device that is no GPU */
    cl_uint compute_units, megahertz;
    size_t max_group; /* work-items along dimension 0 */
    cl_ulong local_memory, global_memory, max_allocation;
    bool unified_memory;       /* it shares the host's memory */
    bool has_local_memory;     /* of its own, and not just a part of the global one */
    bool copies_host_pointers; /* a CL_MEM_USE_HOST_PTR buffer is a copy, although memory is shared
                                */
    bool nvidia;               /* the driver is NVIDIA's own, which takes PTX */
    bool builds_in_parallel;   /* not every driver survives two builds at once */
    int lanes;                 /* multiply-adds that a compute unit does each cycle; a guess */
    bool usable;               /* available, with a compiler, and OpenCL 1.2 or later */
} DnnClDevice;

DnnClDevice dnn_cl_device_query(cl_device_id id);

/* A text property of any length, interned. It is empty if the driver withholds it. */
const char *dnn_cl_device_text(cl_device_id id, cl_device_info property);

static inline bool dnn_cl_device_is_gpu(const DnnClDevice *device) {
    return device->type & CL_DEVICE_TYPE_GPU;
}
