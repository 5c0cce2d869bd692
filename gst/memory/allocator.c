/* CLMemory: a surface as a GstMemory. */
#include "gst/memory/memory.h"

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

G_DECLARE_FINAL_TYPE(GstDnnClAllocator, gst_dnn_cl_allocator, GST_DNN, CL_ALLOCATOR, GstAllocator)

struct _GstDnnClAllocator {
    GstAllocator parent;
    DnnClContext *context;
};

G_DEFINE_TYPE(GstDnnClAllocator, gst_dnn_cl_allocator, GST_TYPE_ALLOCATOR)

static GstMemory *wrap(GstAllocator *allocator, DnnClSurface *surface, GstMemory *parent,
                       gsize maxsize, gsize offset, gsize size) {
    GstDnnClMemory *memory = g_new(GstDnnClMemory, 1);
    GstMemoryFlags flags = parent ? GST_MEMORY_FLAG_READONLY : 0;
    gst_memory_init(&memory->parent, flags, allocator, parent, maxsize, 0, offset, size);
    memory->surface = surface;
    return &memory->parent;
}

/* A cl_mem cannot start after a prefix, so there is none. The host side starts on a page. */
static GstMemory *alloc(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
    gsize maxsize = size + (params ? params->padding : 0);
    DnnClSurface *surface = dnn_cl_surface_new(GST_DNN_CL_ALLOCATOR(allocator)->context, maxsize);
    return wrap(allocator, surface, NULL, maxsize, 0, size);
}

static void free_memory(G_GNUC_UNUSED GstAllocator *allocator, GstMemory *memory) {
    if (!memory->parent)
        dnn_cl_surface_free(gst_dnn_cl_memory_surface(memory));
    g_free(memory);
}

static gpointer map(GstMemory *memory, GstMapInfo *info, G_GNUC_UNUSED gsize maxsize) {
    g_autoptr(GError) error = NULL;
    DnnClSurface *surface = gst_dnn_cl_memory_surface(memory);
    bool writes = info->flags & GST_MAP_WRITE;
    gpointer data = NULL;
    if (!(info->flags & GST_DNN_MAP_CL))
        data = dnn_cl_surface_map_host(surface, writes, &error);
    else if (memory->offset == 0)
        data = dnn_cl_surface_map_device(surface, writes, &error);
    if (error)
        GST_WARNING("cannot map: %s", error->message);
    return data;
}

/* GStreamer has added the memory's offset to the address that map() gave. */
static void unmap(GstMemory *memory, GstMapInfo *info) {
    DnnClSurface *surface = gst_dnn_cl_memory_surface(memory);
    if (info->flags & GST_DNN_MAP_CL)
        dnn_cl_surface_unmap_device(surface);
    else
        dnn_cl_surface_unmap_host(surface, info->data - memory->offset,
                                  info->flags & GST_MAP_WRITE);
}

static gsize size_of_part(const GstMemory *memory, gssize offset, gssize size) {
    return size < 0 ? memory->size - offset : (gsize)size;
}

static GstMemory *share(GstMemory *memory, gssize offset, gssize size) {
    return wrap(memory->allocator, gst_dnn_cl_memory_surface(memory),
                memory->parent ? memory->parent : memory, memory->maxsize, memory->offset + offset,
                size_of_part(memory, offset, size));
}

static GstMemory *copy(GstMemory *memory, gssize offset, gssize size) {
    g_autoptr(GError) error = NULL;
    DnnClSurface *surface = dnn_cl_surface_copy(gst_dnn_cl_memory_surface(memory), &error);
    if (!surface) {
        GST_WARNING("cannot copy: %s", error->message);
        return NULL;
    }
    return wrap(memory->allocator, surface, NULL, memory->maxsize, memory->offset + offset,
                size_of_part(memory, offset, size));
}

static void finalize(GObject *object) {
    dnn_cl_context_unref(GST_DNN_CL_ALLOCATOR(object)->context);
    G_OBJECT_CLASS(gst_dnn_cl_allocator_parent_class)->finalize(object);
}

static void gst_dnn_cl_allocator_init(GstDnnClAllocator *self) {
    GstAllocator *allocator = GST_ALLOCATOR(self);
    allocator->mem_type = "CLMemory";
    allocator->mem_map_full = map;
    allocator->mem_unmap_full = unmap;
    allocator->mem_share = share;
    allocator->mem_copy = copy;
}

static void gst_dnn_cl_allocator_class_init(GstDnnClAllocatorClass *class) {
    GST_DEBUG_CATEGORY_INIT(debug, "clmemory", 0, "OpenCL memory");
    G_OBJECT_CLASS(class)->finalize = finalize;
    GST_ALLOCATOR_CLASS(class)->alloc = alloc;
    GST_ALLOCATOR_CLASS(class)->free = free_memory;
}

GstAllocator *gst_dnn_cl_allocator_new(GstDnnClContext *context) {
    g_return_val_if_fail(context, NULL);
    GstDnnClAllocator *self = g_object_new(gst_dnn_cl_allocator_get_type(), NULL);
    self->context = dnn_cl_context_ref(context);
    return gst_object_ref_sink(self);
}

GstDnnClContext *gst_dnn_cl_memory_get_context(GstMemory *memory) {
    g_return_val_if_fail(memory, NULL);
    return GST_DNN_IS_CL_ALLOCATOR(memory->allocator) && memory->offset == 0
               ? GST_DNN_CL_ALLOCATOR(memory->allocator)->context
               : NULL;
}
