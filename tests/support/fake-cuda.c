#include "tests/support/fake-cuda.h"

#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/backend/opencl/frames/cuda-driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC visibility push(default)

#define DECLARE(name, ...) int name(__VA_ARGS__);
DNN_CUDA_FUNCTIONS(DECLARE)
DECLARE(cuCtxSetFlags, unsigned flags)

#define OUT_OF_MEMORY 2
#define NO_CONTEXT 201
#define GRANULE 65536

TestCuda test_cuda;
static _Thread_local int contexts_pushed;

static bool fails(void) {
    return ++test_cuda.calls == test_cuda.failing_call;
}

/* For a call that makes an object. */
static int made(void) {
    test_cuda.objects++;
    return 0;
}

static int freed(void) {
    test_cuda.objects--;
    return 0;
}

static void *address(DnnCudaPointer pointer) {
    return (void *)(uintptr_t)pointer; // NOLINT(performance-no-int-to-ptr)
}

int cuInit(unsigned flags) {
    return fails() ? OUT_OF_MEMORY : 0;
}

int cuDeviceGetCount(int *count) {
    *count = 1;
    return cuInit(0);
}

int cuDeviceGetUuid_v2(uint8_t *uuid, int device) {
    memset(uuid, test_cuda.has_other_card, DNN_CUDA_UUID_BYTES);
    return cuInit(0);
}

int cuDevicePrimaryCtxRetain(void **context, int device) {
    *context = &test_cuda;
    return fails() ? OUT_OF_MEMORY : made();
}

int cuDevicePrimaryCtxRelease_v2(int device) {
    return freed();
}

int cuCtxPushCurrent_v2(void *context) {
    if (fails() || !context)
        return NO_CONTEXT;
    contexts_pushed++;
    return made();
}

int cuCtxPopCurrent_v2(void **context) {
    contexts_pushed--;
    return freed();
}

int cuPointerGetAttribute(void *value, int attribute, DnnCudaPointer pointer) {
    if (fails())
        return OUT_OF_MEMORY;
    if (attribute == DNN_CUDA_POINTER_DEVICE)
        *(int *)value = test_cuda.frames_device;
    else
        *(void **)value = test_cuda.frames_have_no_context ? NULL : &test_cuda;
    return 0;
}

int cuMemGetAllocationGranularity(size_t *bytes, const DnnCudaAllocation *kind, int option) {
    *bytes = GRANULE;
    return cuInit(0);
}

int cuMemCreate(uint64_t *handle, size_t size, const DnnCudaAllocation *kind, uint64_t flags) {
    if (fails() || size % GRANULE)
        return OUT_OF_MEMORY;
    test_cuda.allocations++;
    *handle = memfd_create("cuda", MFD_CLOEXEC);
    return ftruncate((int)*handle, (off_t)size) ? OUT_OF_MEMORY : made();
}

int cuMemRelease(uint64_t handle) {
    close((int)handle);
    return freed();
}

int cuMemExportToShareableHandle(void *descriptor, uint64_t handle, int type, uint64_t flags) {
    if (fails())
        return OUT_OF_MEMORY;
    *(int *)descriptor = dup((int)handle);
    return 0;
}

int cuMemAddressReserve(DnnCudaPointer *pointer, size_t size, size_t alignment,
                        DnnCudaPointer wanted, uint64_t flags) {
    if (fails())
        return OUT_OF_MEMORY;
    *pointer = (uintptr_t)mmap(NULL, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return made();
}

int cuMemAddressFree(DnnCudaPointer pointer, size_t size) {
    munmap(address(pointer), size);
    return freed();
}

int cuMemMap(DnnCudaPointer pointer, size_t size, size_t offset, uint64_t handle, uint64_t flags) {
    return fails() || mmap(address(pointer), size, PROT_NONE, MAP_SHARED | MAP_FIXED, (int)handle,
                           0) == MAP_FAILED
               ? OUT_OF_MEMORY
               : made();
}

int cuMemUnmap(DnnCudaPointer pointer, size_t size) {
    mprotect(address(pointer), size, PROT_NONE);
    return freed();
}

int cuMemSetAccess(DnnCudaPointer pointer, size_t size, const DnnCudaAccess *access, size_t count) {
    return fails() ? OUT_OF_MEMORY : mprotect(address(pointer), size, PROT_READ | PROT_WRITE);
}

int cuCtxGetFlags(unsigned *flags) {
    *flags = test_cuda.context_flags;
    return cuInit(0);
}

int cuCtxSetFlags(unsigned flags) {
    test_cuda.context_flags = flags;
    return 0;
}

/* The bytes move only when their event is asked a second time, so that a missing wait shows. */
typedef struct {
    DnnCudaPointer to, from;
    size_t size;
    bool was_asked;
} Copy;

static _Thread_local Copy queued;

int cuMemcpyDtoDAsync_v2(DnnCudaPointer to, DnnCudaPointer from, size_t size, void *stream) {
    if (fails() || test_cuda.copies_fail || !contexts_pushed)
        return NO_CONTEXT;
    queued = (Copy){to, from, size, false};
    return 0;
}

int cuEventCreate(void **event, unsigned flags) {
    if (fails() || !contexts_pushed)
        return NO_CONTEXT;
    *event = g_new0(Copy, 1);
    return made();
}

int cuEventRecord(void *event, void *stream) {
    *(Copy *)event = queued;
    return cuInit(0);
}

int cuEventQuery(void *event) {
    Copy *copy = event;
    if (copy->size && !copy->was_asked) {
        copy->was_asked = true;
        return DNN_CUDA_NOT_READY;
    }
    if (fails())
        return OUT_OF_MEMORY;
    if (copy->size && !test_cuda.loses_writes)
        memcpy(address(copy->to), address(copy->from), copy->size);
    test_cuda.copies++;
    return 0;
}

int cuEventDestroy_v2(void *event) {
    g_free(event);
    return freed();
}
