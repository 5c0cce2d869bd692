#include "tests/infer/fake-decoder.h"

#include <gst/base/gstpushsrc.h>

#include "tests/infer/rig.h"

#define CAPS "video/x-raw, format=NV12; video/x-raw(memory:CUDAMemory), format=NV12"
#define MAP_CUDA (GST_MAP_FLAG_LAST << 1)

FakeDecoderState fake_decoder;

typedef struct {
    GstMemory parent;
    guint8 bytes[];
} Memory;

typedef GstAllocator FakeCudaAllocator;
typedef GstAllocatorClass FakeCudaAllocatorClass;
GType fake_cuda_allocator_get_type(void);
G_DEFINE_TYPE(FakeCudaAllocator, fake_cuda_allocator, GST_TYPE_ALLOCATOR)

static GstMemory *new_memory(const guint8 *bytes, gsize size) {
    g_autoptr(GstAllocator) allocator =
        gst_object_ref_sink(g_object_new(fake_cuda_allocator_get_type(), NULL));
    Memory *memory = g_malloc(sizeof *memory + size);
    gst_memory_init(&memory->parent, 0, allocator, NULL, size, 0, 0, size);
    memcpy(memory->bytes, bytes, size);
    return &memory->parent;
}

static gpointer map(GstMemory *memory, G_GNUC_UNUSED gsize size, GstMapFlags flags) {
    fake_decoder.host_maps += !(flags & MAP_CUDA);
    return ((Memory *)memory)->bytes;
}

static void unmap(G_GNUC_UNUSED GstMemory *memory) {
}

static GstMemory *copy(GstMemory *memory, G_GNUC_UNUSED gssize offset, G_GNUC_UNUSED gssize size) {
    return new_memory(((Memory *)memory)->bytes, memory->size);
}

static void free_memory(G_GNUC_UNUSED GstAllocator *allocator, GstMemory *memory) {
    g_free(memory);
}

static void fake_cuda_allocator_init(FakeCudaAllocator *self) {
    self->mem_type = "gst.cuda.memory";
    self->mem_map = map;
    self->mem_unmap = unmap;
    self->mem_copy = copy;
}

static void fake_cuda_allocator_class_init(FakeCudaAllocatorClass *class) {
    class->free = free_memory;
}

typedef struct {
    GstPushSrc parent;
    GstVideoInfo info;
    gboolean gives_cuda;
    int number;
} FakeDecoder;
typedef GstPushSrcClass FakeDecoderClass;
GType fake_decoder_get_type(void);
G_DEFINE_TYPE(FakeDecoder, fake_decoder, GST_TYPE_PUSH_SRC)

static gboolean negotiate(GstBaseSrc *base) {
    FakeDecoder *self = (FakeDecoder *)base;
    g_autoptr(GstCaps) listed = gst_pad_get_pad_template_caps(base->srcpad);
    g_autoptr(GstCaps) allowed = gst_pad_peer_query_caps(base->srcpad, listed);
    g_autofree char *text = gst_caps_to_string(allowed);
    gboolean has_grown = fake_decoder.grows_at && self->number >= fake_decoder.grows_at;
    self->gives_cuda = strstr(text, "CUDAMemory") != NULL;
    self->info = test_video_info(GST_VIDEO_FORMAT_NV12, has_grown ? 640 : 66, has_grown ? 360 : 48);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&self->info);
    if (self->gives_cuda)
        gst_caps_set_features_simple(caps, gst_caps_features_new_single("memory:CUDAMemory"));
    return gst_base_src_set_caps(base, caps);
}

static GstFlowReturn create(GstPushSrc *source, GstBuffer **buffer) {
    FakeDecoder *self = (FakeDecoder *)source;
    if (fake_decoder.before_frame)
        fake_decoder.before_frame(self->number);
    if (self->number == fake_decoder.grows_at)
        negotiate(GST_BASE_SRC(self));
    *buffer = test_buffer_new(&self->info, 0, self->gives_cuda);
    rig_paint(&self->info, *buffer, rig_color_of(self->number));
    GST_BUFFER_PTS(*buffer) = self->number++ * FRAME_DURATION;
    (*(self->gives_cuda ? &fake_decoder.cuda_frames : &fake_decoder.system_frames))++;
    if (!self->gives_cuda)
        return GST_FLOW_OK;
    GstMapInfo mapping;
    fail_unless(gst_buffer_map(*buffer, &mapping, GST_MAP_READ));
    GstMemory *memory = new_memory(mapping.data, mapping.size);
    gst_buffer_unmap(*buffer, &mapping);
    gst_buffer_replace_all_memory(*buffer, memory);
    return GST_FLOW_OK;
}

static gboolean query(GstBaseSrc *base, GstQuery *query) {
    const char *type = NULL;
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT || !gst_query_parse_context_type(query, &type) ||
        !g_str_equal(type, "gst.cuda.context"))
        return GST_BASE_SRC_CLASS(fake_decoder_parent_class)->query(base, query);
    g_autoptr(GstContext) context = gst_context_new(type, TRUE);
    gst_structure_set(gst_context_writable_structure(context), "cuda-device-id", G_TYPE_UINT,
                      fake_decoder.device, NULL);
    gst_query_set_context(query, context);
    return TRUE;
}

static void fake_decoder_init(FakeDecoder *self) {
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}

static void fake_decoder_class_init(FakeDecoderClass *class) {
    g_autoptr(GstCaps) caps = gst_caps_from_string(CAPS);
    gst_element_class_add_pad_template(
        GST_ELEMENT_CLASS(class), gst_pad_template_new("src", GST_PAD_SRC, GST_PAD_ALWAYS, caps));
    gst_element_class_set_metadata(GST_ELEMENT_CLASS(class), "Fake", "Source", "Fake", "Tests");
    GST_BASE_SRC_CLASS(class)->negotiate = negotiate;
    GST_BASE_SRC_CLASS(class)->query = query;
    class->create = create;
}

void fake_decoder_register(void) {
    gst_element_register(NULL, "fakedecoder", GST_RANK_NONE, fake_decoder_get_type());
}
