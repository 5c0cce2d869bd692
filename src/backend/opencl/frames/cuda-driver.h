/* The few functions of CUDA's driver that frames need, found at run time. The types and numbers are
 * those of cuda.h. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "src/base/error.h"

typedef unsigned long long DnnCudaPointer;

typedef struct {
    int type, id;
} DnnCudaLocation;

typedef struct {
    int type, handle_types;
    DnnCudaLocation location;
    void *windows_only;
    uint8_t flags[8];
} DnnCudaAllocation;

typedef struct {
    DnnCudaLocation location;
    int flags;
} DnnCudaAccess;

enum {
    DNN_CUDA_PINNED = 1,
    DNN_CUDA_FILE_DESCRIPTOR = 1,
    DNN_CUDA_ON_DEVICE = 1,
    DNN_CUDA_READ_WRITE = 3,
    DNN_CUDA_POINTER_CONTEXT = 1,
    DNN_CUDA_POINTER_DEVICE = 9,
    DNN_CUDA_EVENT_WITHOUT_TIMING = 2,
    DNN_CUDA_NOT_READY = 600,
    DNN_CUDA_WAIT_FLAGS = 7, /* none: the driver chooses, and spins */
    DNN_CUDA_WAIT_ASLEEP = 4,
};
#define DNN_CUDA_STREAM_PER_THREAD ((void *)2)
#define DNN_CUDA_UUID_BYTES 16

/* Each returns 0 or the number of an error. */
#define DNN_CUDA_FUNCTIONS(F)                                                                      \
    F(cuInit, unsigned flags)                                                                      \
    F(cuDeviceGetCount, int *count)                                                                \
    F(cuDeviceGetUuid_v2, uint8_t *uuid, int device)                                               \
    F(cuDevicePrimaryCtxRetain, void **context, int device)                                        \
    F(cuDevicePrimaryCtxRelease_v2, int device)                                                    \
    F(cuCtxPushCurrent_v2, void *context)                                                          \
    F(cuCtxPopCurrent_v2, void **context)                                                          \
    F(cuCtxGetFlags, unsigned *flags)                                                              \
    F(cuPointerGetAttribute, void *value, int attribute, DnnCudaPointer pointer)                   \
    F(cuMemGetAllocationGranularity, size_t *bytes, const DnnCudaAllocation *kind, int option)     \
    F(cuMemCreate, uint64_t *handle, size_t size, const DnnCudaAllocation *kind, uint64_t flags)   \
    F(cuMemRelease, uint64_t handle)                                                               \
    F(cuMemExportToShareableHandle, void *descriptor, uint64_t handle, int type, uint64_t flags)   \
    F(cuMemAddressReserve, DnnCudaPointer *pointer, size_t size, size_t alignment,                 \
      DnnCudaPointer wanted, uint64_t flags)                                                       \
    F(cuMemAddressFree, DnnCudaPointer pointer, size_t size)                                       \
    F(cuMemMap, DnnCudaPointer pointer, size_t size, size_t offset, uint64_t handle,               \
      uint64_t flags)                                                                              \
    F(cuMemUnmap, DnnCudaPointer pointer, size_t size)                                             \
    F(cuMemSetAccess, DnnCudaPointer pointer, size_t size, const DnnCudaAccess *access,            \
      size_t count)                                                                                \
    F(cuMemcpyDtoDAsync_v2, DnnCudaPointer to, DnnCudaPointer from, size_t size, void *stream)     \
    F(cuEventCreate, void **event, unsigned flags)                                                 \
    F(cuEventRecord, void *event, void *stream)                                                    \
    F(cuEventQuery, void *event)                                                                   \
    F(cuEventDestroy_v2, void *event)

#define DNN_CUDA_MEMBER(name, ...) int (*name)(__VA_ARGS__);
typedef struct {
    DNN_CUDA_FUNCTIONS(DNN_CUDA_MEMBER)
    int (*cuCtxSetFlags)(unsigned flags); /* NULL before CUDA 12.1 */
} DnnCudaDriver;

/* NULL unless the process has loaded a driver that has them all. This never loads one. */
const DnnCudaDriver *dnn_cuda_driver(void);

/* TRUE for 0; else sets an error that says what was being done. */
gboolean dnn_cuda_check(int status, const char *doing, GError **error);
