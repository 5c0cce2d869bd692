/* Frames in CUDA's memory. OpenCL cannot take a CUDA pointer, but both can map memory that CUDA has
 * exported as a file descriptor. A frame is copied into such a buffer, on the device. Any thread.
 */
#pragma once

#include "src/backend/opencl/driver/opaque-context.h"

typedef struct DnnClCudaBuffer DnnClCudaBuffer;

/* Whether anything in the process could have made CUDA memory. It loads no driver. */
bool dnn_cuda_is_loaded(void);

/* CUDA's number for the context's card, once a probe has shown that bytes get across both ways.
 * Otherwise -1. */
int dnn_cl_cuda_device(DnnClContext *context);

/* Starts to copy `size` bytes, which must be on that card. */
DnnClCudaBuffer *dnn_cl_cuda_import(DnnClContext *context, const void *pointer, size_t size,
                                    GError **error);
/* Waits for that copy. One thread at a time. */
gboolean dnn_cl_cuda_await(DnnClCudaBuffer *buffer, GError **error);
/* Its cl_mem. */
void *dnn_cl_cuda_buffer_handle(const DnnClCudaBuffer *buffer);
/* Waits for the context's queue, copies the bytes back, and waits for that. */
gboolean dnn_cl_cuda_export(DnnClCudaBuffer *buffer, void *pointer, size_t size, GError **error);
/* Keeps it for a later frame. Kernels must be done with it. */
void dnn_cl_cuda_release(DnnClCudaBuffer *buffer);
