#include "src/backend/opencl/frames/cuda-driver.h"

#include <dlfcn.h>
#include <stdbool.h>

#define LOOK_UP(name, ...) is_whole &= (*(void **)&driver.name = dlsym(library, #name)) != NULL;

const DnnCudaDriver *dnn_cuda_driver(void) {
    static GMutex lock;
    static DnnCudaDriver driver;
    static void *library;
    static bool is_whole;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (!library && (library = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD))) {
        is_whole = true;
        DNN_CUDA_FUNCTIONS(LOOK_UP)
        *(void **)&driver.cuCtxSetFlags = dlsym(library, "cuCtxSetFlags");
    }
    return is_whole ? &driver : NULL;
}

gboolean dnn_cuda_check(int status, const char *doing, GError **error) {
    return status == 0 || dnn_fail(error, DNN_ERROR_DEVICE, "%s: CUDA error %d", doing, status);
}
