/* A video buffer pool of CLMemory. */
#include <gst/video/video.h>

#include "gst/memory/memory.h"

G_DECLARE_FINAL_TYPE(GstDnnClBufferPool, gst_dnn_cl_buffer_pool, GST_DNN, CL_BUFFER_POOL,
                     GstVideoBufferPool)

struct _GstDnnClBufferPool {
    GstVideoBufferPool parent;
    GstAllocator *allocator;
};

G_DEFINE_TYPE(GstDnnClBufferPool, gst_dnn_cl_buffer_pool, GST_TYPE_VIDEO_BUFFER_POOL)

static gboolean set_config(GstBufferPool *pool, GstStructure *config) {
    GstAllocationParams params;
    gst_allocation_params_init(&params);
    gst_buffer_pool_config_get_allocator(config, NULL, &params);
    gst_buffer_pool_config_set_allocator(config, GST_DNN_CL_BUFFER_POOL(pool)->allocator, &params);
    return GST_BUFFER_POOL_CLASS(gst_dnn_cl_buffer_pool_parent_class)->set_config(pool, config);
}

/* Else what was drawn on the device would be downloaded, only for the next frame to overwrite it.
 */
static void reset_buffer(GstBufferPool *pool, GstBuffer *buffer) {
    if (gst_dnn_buffer_context(buffer) && gst_buffer_is_all_memory_writable(buffer) &&
        !GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_TAG_MEMORY))
        dnn_cl_surface_discard(gst_dnn_cl_memory_surface(gst_buffer_peek_memory(buffer, 0)));
    GST_BUFFER_POOL_CLASS(gst_dnn_cl_buffer_pool_parent_class)->reset_buffer(pool, buffer);
}

static void finalize(GObject *object) {
    gst_object_unref(GST_DNN_CL_BUFFER_POOL(object)->allocator);
    G_OBJECT_CLASS(gst_dnn_cl_buffer_pool_parent_class)->finalize(object);
}

static void gst_dnn_cl_buffer_pool_init(G_GNUC_UNUSED GstDnnClBufferPool *self) {
}

static void gst_dnn_cl_buffer_pool_class_init(GstDnnClBufferPoolClass *class) {
    G_OBJECT_CLASS(class)->finalize = finalize;
    GST_BUFFER_POOL_CLASS(class)->set_config = set_config;
    GST_BUFFER_POOL_CLASS(class)->reset_buffer = reset_buffer;
}

GstBufferPool *gst_dnn_cl_buffer_pool_new(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    GstDnnClBufferPool *self = g_object_new(gst_dnn_cl_buffer_pool_get_type(), NULL);
    self->allocator = gst_dnn_cl_allocator_new(context);
    return gst_object_ref_sink(self);
}
