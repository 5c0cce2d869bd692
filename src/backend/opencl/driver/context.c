#include "src/backend/opencl/driver/context.h"
#include "src/backend/opencl/driver/device-list.h"
#include "src/base/log.h"

/* The contexts that dnn_cl_context_open() shares. It holds no reference to them. */
static GMutex open_lock;
static GSList *open_contexts;

static void release_program(gpointer program) {
    clReleaseProgram(program);
}

static void free_context(DnnClContext *context) {
    if (context->cuda)
        context->free_cuda(context->cuda);
    g_hash_table_unref(context->programs);
    g_mutex_clear(&context->programs_lock);
    if (context->queue) {
        clFinish(context->queue);
        clReleaseCommandQueue(context->queue);
    }
    clReleaseContext(context->handle);
    g_free(context->identity);
    g_free(context);
}

/* Takes the handle. */
static DnnClContext *new_context(cl_context handle, const DnnClDevice *device, GError **error) {
    DnnClContext *context = g_new0(DnnClContext, 1);
    context->references = 1;
    context->device = *device;
    context->handle = handle;
    context->identity =
        g_strjoin("\n", device->platform, device->name, device->version, device->driver, NULL);
    context->programs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_program);
    g_mutex_init(&context->programs_lock);
    context->queue = dnn_cl_queue_new(context, 0, error);
    if (!context->queue)
        g_clear_pointer(&context, free_context);
    return context;
}

static DnnClContext *open_device(DnnClDevice device, GError **error) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    for (GSList *link = open_contexts; link; link = link->next) {
        DnnClContext *context = link->data;
        if (context->device.id == device.id && !context->has_failed) {
            context->references++;
            return context;
        }
    }
    cl_int status = CL_SUCCESS;
    cl_context handle = clCreateContext(NULL, 1, &device.id, NULL, NULL, &status);
    DnnClContext *context = dnn_cl_check(status, "creating a context", error)
                                ? new_context(handle, &device, error)
                                : NULL;
    if (!context) {
        g_prefix_error(error, "%s: ", device.name);
        return NULL;
    }
    dnn_log(DNN_LOG_INFO, "opened %s, with the driver %s %s", device.name, device.platform,
            device.driver);
    open_contexts = g_slist_prepend(open_contexts, context);
    return context;
}

DnnClContext *dnn_cl_context_open(const char *wanted, GError **error) {
    DnnClDevice device;
    return dnn_cl_device_find(wanted, &device, error) ? open_device(device, error) : NULL;
}

DnnClContext *dnn_cl_context_renew(DnnClContext *context, GError **error) {
    return dnn_cl_context_is_spent(context) ? open_device(context->device, error)
                                            : dnn_cl_context_ref(context);
}

DnnClContext *dnn_cl_context_wrap(cl_context handle, cl_device_id id, GError **error) {
    DnnClDevice device = dnn_cl_device_query(id);
    if (!device.usable) {
        g_set_error(error, DNN_ERROR, DNN_ERROR_UNSUPPORTED,
                    "the device \"%s\" needs OpenCL 1.2 and a compiler", device.name);
        return NULL;
    }
    if (!dnn_cl_check(clRetainContext(handle), "retaining the application's context", error))
        return NULL;
    DnnClContext *context = new_context(handle, &device, error);
    if (context)
        context->is_wrapped = true;
    return context;
}

DnnClContext *dnn_cl_context_ref(DnnClContext *context) {
    g_mutex_lock(&open_lock);
    context->references++;
    g_mutex_unlock(&open_lock);
    return context;
}

void dnn_cl_context_unref(DnnClContext *context) {
    g_mutex_lock(&open_lock);
    bool last = --context->references == 0;
    if (last)
        open_contexts = g_slist_remove(open_contexts, context);
    g_mutex_unlock(&open_lock);
    if (last)
        free_context(context);
}

bool dnn_cl_any_context_is_open(void) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&open_lock);
    return open_contexts != NULL;
}

bool dnn_cl_context_is_spent(const DnnClContext *context) {
    return context->has_failed && !context->is_wrapped;
}

bool dnn_cl_context_is_gpu(const DnnClContext *context) {
    return dnn_cl_device_is_gpu(&context->device);
}

bool dnn_cl_context_shares_host_memory(const DnnClContext *context) {
    return context->device.unified_memory;
}

const char *dnn_cl_context_identity(const DnnClContext *context) {
    return context->identity;
}

cl_command_queue dnn_cl_queue_new(DnnClContext *context, cl_command_queue_properties properties,
                                  GError **error) {
    cl_int status = CL_SUCCESS;
    cl_command_queue queue =
        clCreateCommandQueue(context->handle, context->device.id, properties, &status);
    return dnn_cl_check(status, "creating a queue", error) ? queue : NULL;
}

gboolean dnn_cl_check_size(const DnnClContext *context, size_t size, GError **error) {
    return size <= context->device.max_allocation ||
           dnn_fail(error, DNN_ERROR_LIMIT,
                    "a buffer of %zu bytes is needed, but %s allows %zu at most", size,
                    context->device.name, (size_t)context->device.max_allocation);
}

cl_mem dnn_cl_buffer_new(DnnClContext *context, size_t size, const void *data, GError **error) {
    if (!dnn_cl_check_size(context, size, error))
        return NULL;
    cl_int status = CL_SUCCESS;
    cl_mem_flags flags = data ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    cl_mem buffer = clCreateBuffer(context->handle, flags, size, (void *)data, &status);
    return dnn_cl_check(status, "allocating device memory", error) ? buffer : NULL;
}

bool dnn_cl_context_responds(DnnClContext *context) {
    const cl_uint sent = 0x600D;
    cl_uint received = 0;
    cl_mem buffer = dnn_cl_context_is_spent(context)
                        ? NULL
                        : dnn_cl_buffer_new(context, sizeof sent, &sent, NULL);
    bool responds = buffer &&
                    clEnqueueReadBuffer(context->queue, buffer, CL_TRUE, 0, sizeof received,
                                        &received, 0, NULL, NULL) == CL_SUCCESS &&
                    received == sent;
    g_clear_pointer(&buffer, clReleaseMemObject);
    if (!responds)
        context->has_failed = true;
    return responds;
}
