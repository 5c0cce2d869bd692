/* Frames that stay on an OpenCL device. <gst/dnn/opencl.h> has the calls that need OpenCL's types.
 */
#pragma once

#include <gst/dnn/prelude.h>

G_BEGIN_DECLS

/**
 * GST_DNN_CAPS_FEATURE_CL_MEMORY:
 *
 * The caps feature of buffers that hold one CLMemory each.
 */
#define GST_DNN_CAPS_FEATURE_CL_MEMORY "memory:CLMemory"

/**
 * GST_DNN_CL_CONTEXT_TYPE:
 *
 * The type of the #GstContext through which elements and applications share a #GstDnnClContext.
 */
#define GST_DNN_CL_CONTEXT_TYPE "gst.dnn.opencl"

/**
 * GST_DNN_MAP_CL:
 *
 * Maps a CLMemory on its device: `GstMapInfo.data` is then a `cl_mem`. Without this flag it maps on
 * the host like any memory. Either map copies the contents first if the other side is newer.
 */
#define GST_DNN_MAP_CL ((GstMapFlags)(GST_MAP_FLAG_LAST << 4))

/**
 * GstDnnClContext:
 *
 * An OpenCL context, one of its devices and a queue. Counted, and safe from any thread.
 */
typedef struct DnnClContext GstDnnClContext;

#define GST_TYPE_DNN_CL_CONTEXT (gst_dnn_cl_context_get_type())
GST_DNN_API GType gst_dnn_cl_context_get_type(void);

/**
 * gst_dnn_cl_context_new:
 * @device: (nullable): an index from `dnntool devices` or part of a name; %NULL for the best
 * @error: return location for a #GError
 *
 * Returns: (transfer full) (nullable): a context on that device
 */
GST_DNN_API GstDnnClContext *gst_dnn_cl_context_new(const char *device, GError **error);

/**
 * gst_dnn_cl_context_ref:
 * @context: a context
 *
 * Returns: (transfer full): @context
 */
GST_DNN_API GstDnnClContext *gst_dnn_cl_context_ref(GstDnnClContext *context);

/**
 * gst_dnn_cl_context_unref:
 * @context: (transfer full): a context
 */
GST_DNN_API void gst_dnn_cl_context_unref(GstDnnClContext *context);

/**
 * gst_dnn_cl_context_to_gst_context:
 * @context: a context
 *
 * Returns: (transfer full): what gst_element_set_context() takes to make a pipeline use @context
 */
GST_DNN_API GstContext *gst_dnn_cl_context_to_gst_context(GstDnnClContext *context);

/**
 * gst_dnn_cl_context_from_gst_context:
 * @context: a #GstContext of any type
 *
 * Returns: (transfer full) (nullable): the context in it, if it is a #GST_DNN_CL_CONTEXT_TYPE
 */
GST_DNN_API GstDnnClContext *gst_dnn_cl_context_from_gst_context(GstContext *context);

/**
 * gst_dnn_cl_allocator_new:
 * @context: a context
 *
 * Returns: (transfer full): an allocator of CLMemory, which may outlive any pipeline
 */
GST_DNN_API GstAllocator *gst_dnn_cl_allocator_new(GstDnnClContext *context);

/**
 * gst_dnn_cl_buffer_pool_new:
 * @context: a context
 *
 * Returns: (transfer full): a video buffer pool whose buffers hold CLMemory
 */
GST_DNN_API GstBufferPool *gst_dnn_cl_buffer_pool_new(GstDnnClContext *context);

/**
 * gst_dnn_cl_memory_get_context:
 * @memory: any memory
 *
 * Returns: (transfer none) (nullable): its context, or %NULL unless it is a CLMemory that can be
 *   mapped with #GST_DNN_MAP_CL
 */
GST_DNN_API GstDnnClContext *gst_dnn_cl_memory_get_context(GstMemory *memory);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstDnnClContext, gst_dnn_cl_context_unref)

G_END_DECLS
