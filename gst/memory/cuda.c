#include "gst/memory/cuda.h"

#include <dlfcn.h>

/* From gstcudamemory.h and gstcudautils.h. */
#define MEMORY_TYPE "gst.cuda.memory"
#define CONTEXT_TYPE "gst.cuda.context"
#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)

gboolean gst_dnn_buffer_is_cuda(GstBuffer *buffer) {
    return gst_buffer_n_memory(buffer) == 1 &&
           gst_memory_is_type(gst_buffer_peek_memory(buffer, 0), MEMORY_TYPE);
}

static gpointer find_sync_function(G_GNUC_UNUSED gpointer unused) {
    void *library = dlopen("libgstcuda-1.0.so.0", RTLD_LAZY | RTLD_NOLOAD);
    return library ? dlsym(library, "gst_cuda_memory_sync") : NULL;
}

/* From GStreamer 1.24 on, a frame may still be on its way on the memory's own stream. */
static void wait_for_writers(GstMemory *memory) {
    static GOnce once = G_ONCE_INIT;
    void (*sync_memory)(GstMemory *) = NULL;
    *(void **)&sync_memory = g_once(&once, find_sync_function, NULL);
    if (sync_memory)
        sync_memory(memory);
}

gboolean gst_dnn_cuda_frame_map(GstDnnCudaFrame *frame, const GstVideoInfo *info, GstBuffer *buffer,
                                GstMapFlags flags, DnnClContext *context, GError **error) {
    *frame = (GstDnnCudaFrame){.buffer = buffer};
    if (!gst_dnn_frame_describe(&frame->frame, info, buffer, error))
        return FALSE;
    if (!gst_buffer_map(buffer, &frame->mapping, flags | MAP_CUDA))
        return dnn_fail(error, DNN_ERROR_DEVICE, "cannot map CUDA memory");
    wait_for_writers(frame->mapping.memory);
    frame->copy = dnn_cl_cuda_import(context, frame->mapping.data, frame->mapping.size, error);
    frame->frame.device.arriving = frame->copy;
    if (frame->copy)
        frame->frame.device.buffer = dnn_cl_cuda_buffer_handle(frame->copy);
    else
        gst_buffer_unmap(buffer, &frame->mapping);
    return frame->copy != NULL;
}

gboolean gst_dnn_cuda_frame_commit(GstDnnCudaFrame *frame, GError **error) {
    return dnn_cl_cuda_export(frame->copy, frame->mapping.data, frame->mapping.size, error);
}

void gst_dnn_cuda_frame_unmap(GstDnnCudaFrame *frame) {
    g_clear_pointer(&frame->copy, dnn_cl_cuda_release);
    gst_buffer_unmap(frame->buffer, &frame->mapping);
}

static DnnClRows rows_of(const DnnFrame *frame, const GstVideoInfo *info, int component) {
    const DnnComponent *c = &frame->picture.components[component];
    return (DnnClRows){.row_bytes = MIN(c->stride, info->stride[c->plane]),
                       .rows = GST_VIDEO_INFO_COMP_HEIGHT(info, component),
                       .from_offset = frame->device.plane_offsets[c->plane],
                       .from_stride = c->stride,
                       .to_offset = info->offset[c->plane],
                       .to_stride = info->stride[c->plane]};
}

gboolean gst_dnn_cuda_copy_to_cl(GstBuffer *from, GstBuffer *to, const GstVideoInfo *info,
                                 GError **error) {
    GstDnnCudaFrame source;
    if (!gst_dnn_cuda_frame_map(&source, info, from, GST_MAP_READ, gst_dnn_buffer_context(to),
                                error))
        return FALSE;
    const DnnPicture *picture = &source.frame.picture;
    DnnClRows planes[DNN_MAX_PLANES];
    for (int c = 0; c < picture->n_components; c++)
        planes[picture->components[c].plane] = rows_of(&source.frame, info, c);
    gboolean ok = dnn_cl_cuda_await(source.copy, error) &&
                  dnn_cl_surface_fill(gst_dnn_cl_memory_surface(gst_buffer_peek_memory(to, 0)),
                                      source.frame.device.buffer, planes, picture->n_planes, error);
    gst_dnn_cuda_frame_unmap(&source);
    return ok;
}

int gst_dnn_cuda_upstream_device(GstPad *sink) {
    g_autoptr(GstQuery) query = gst_query_new_context(CONTEXT_TYPE);
    GstContext *context = NULL;
    guint device = 0;
    if (gst_pad_peer_query(sink, query))
        gst_query_parse_context(query, &context);
    return context && gst_structure_get_uint(gst_context_get_structure(context), "cuda-device-id",
                                             &device)
               ? (int)device
               : -1;
}
