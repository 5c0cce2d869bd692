#include "gst/memory/deferred.h"

G_DECLARE_FINAL_TYPE(GstDnnDeferredAllocator, gst_dnn_deferred_allocator, GST_DNN,
                     DEFERRED_ALLOCATOR, GstAllocator)

struct _GstDnnDeferredAllocator {
    GstAllocator parent;
};

G_DEFINE_TYPE(GstDnnDeferredAllocator, gst_dnn_deferred_allocator, GST_TYPE_ALLOCATOR)

/* A shared part uses only its parent's members. */
typedef struct {
    GstMemory parent;
    GMutex lock;
    GstVideoInfo info;
    GstBuffer *foreign; /* until it has been downloaded */
    guint8 *pixels;
} Memory;

gboolean gst_dnn_buffer_download(GstBuffer *from, GstBuffer *to, const GstVideoInfo *info) {
    GstVideoFrame source, target;
    if (!gst_video_frame_map(&source, info, from, GST_MAP_READ))
        return FALSE;
    gboolean is_mapped = gst_video_frame_map(
        &target, info, to, GST_MAP_WRITE | (GstMapFlags)GST_VIDEO_FRAME_MAP_FLAG_NO_REF);
    gboolean ok = is_mapped && gst_video_frame_copy(&target, &source);
    if (is_mapped)
        gst_video_frame_unmap(&target);
    gst_video_frame_unmap(&source);
    return ok;
}

static gpointer map(GstMemory *base, gsize size, G_GNUC_UNUSED GstMapFlags flags) {
    Memory *memory = (Memory *)base;
    if (base->parent)
        memory = (Memory *)base->parent;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&memory->lock);
    if (memory->pixels || !(memory->pixels = g_try_malloc0(size)))
        return memory->pixels;
    g_autoptr(GstBuffer) target =
        gst_buffer_new_wrapped_full(0, memory->pixels, size, 0, size, NULL, NULL);
    if (gst_dnn_buffer_download(memory->foreign, target, &memory->info))
        gst_clear_buffer(&memory->foreign);
    else
        g_clear_pointer(&memory->pixels, g_free);
    return memory->pixels;
}

static void unmap(G_GNUC_UNUSED GstMemory *memory) {
}

static Memory *new_memory(GstAllocator *allocator, GstMemory *parent, gsize maxsize, gsize offset,
                          gsize size) {
    Memory *memory = g_new0(Memory, 1);
    gst_memory_init(&memory->parent, parent ? GST_MEMORY_FLAG_READONLY : 0, allocator, parent,
                    maxsize, 0, offset, size);
    g_mutex_init(&memory->lock);
    return memory;
}

static GstMemory *share(GstMemory *memory, gssize offset, gssize size) {
    return &new_memory(memory->allocator, memory->parent ? memory->parent : memory, memory->maxsize,
                       memory->offset + offset, size < 0 ? memory->size - offset : (gsize)size)
                ->parent;
}

static void free_memory(G_GNUC_UNUSED GstAllocator *allocator, GstMemory *base) {
    Memory *memory = (Memory *)base;
    gst_clear_buffer(&memory->foreign);
    g_free(memory->pixels);
    g_mutex_clear(&memory->lock);
    g_free(memory);
}

static void gst_dnn_deferred_allocator_init(GstDnnDeferredAllocator *self) {
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = "DeferredMemory";
    allocator->mem_map = map;
    allocator->mem_unmap = unmap;
    allocator->mem_share = share;
    GST_OBJECT_FLAG_SET(self, GST_ALLOCATOR_FLAG_CUSTOM_ALLOC);
}

static void gst_dnn_deferred_allocator_class_init(GstDnnDeferredAllocatorClass *class) {
    GST_ALLOCATOR_CLASS(class)->free = free_memory;
}

static gpointer new_allocator(G_GNUC_UNUSED gpointer unused) {
    GstAllocator *allocator =
        gst_object_ref_sink(g_object_new(gst_dnn_deferred_allocator_get_type(), NULL));
    GST_OBJECT_FLAG_SET(allocator, GST_OBJECT_FLAG_MAY_BE_LEAKED);
    return allocator;
}

GstBuffer *gst_dnn_buffer_defer_download(GstBuffer *foreign, const GstVideoInfo *info) {
    static GOnce allocator = G_ONCE_INIT;
    Memory *memory =
        new_memory(g_once(&allocator, new_allocator, NULL), NULL, info->size, 0, info->size);
    memory->info = *info;
    memory->foreign = foreign;
    GstBuffer *buffer = gst_buffer_new();
    gst_buffer_copy_into(buffer, foreign, GST_BUFFER_COPY_METADATA, 0, -1);
    gst_buffer_append_memory(buffer, &memory->parent);
    return buffer;
}
