/* clupload: enters video/x-raw(memory:CLMemory), where there is a device and downstream takes it.
 *
 *   gst-launch-1.0 handtestsrc ! clupload ! dnninfer model=hand.json ! overlay
 *
 * A frame is put in the host side of a CLMemory, unless upstream used our pool and it is there
 * already. It goes to the device when that is first needed, and keeps its host copy. A frame in
 * CUDA memory is copied on the device. */
#include "gst/elements/elements.h"
#include "gst/elements/negotiation/cuda.h"
#include "gst/elements/negotiation/formats.h"
#include "gst/elements/transfer.h"
#include "gst/memory/deferred.h"
#include "gst/memory/sharing.h"

G_DECLARE_FINAL_TYPE(GstDnnClUpload, gst_dnn_cl_upload, GST_DNN, CL_UPLOAD, GstBaseTransform)

struct _GstDnnClUpload {
    GstBaseTransform parent;
    /* Under the object's lock. */
    char *device;
    DnnClContext *context;
    gboolean has_no_device, has_given_up_cuda;

    GstVideoInfo info;
    gboolean uploads, caps_in_cuda, leaves_cuda;
    GstBufferPool *pool;
};

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

GST_DNN_DEFINE_ELEMENT_TYPE(GstDnnClUpload, gst_dnn_cl_upload, GST_TYPE_BASE_TRANSFORM, "clupload",
                            "Frames to an OpenCL device")
GST_ELEMENT_REGISTER_DEFINE(clupload, "clupload", GST_RANK_NONE, gst_dnn_cl_upload_get_type())

enum { PROP_DEVICE = 1 };

static void set_property(GObject *object, G_GNUC_UNUSED guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec) {
    GstDnnClUpload *self = GST_DNN_CL_UPLOAD(object);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    g_free(self->device);
    self->device = g_value_dup_string(value);
}

static void get_property(GObject *object, G_GNUC_UNUSED guint id, GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(object));
    g_value_set_string(value, GST_DNN_CL_UPLOAD(object)->device);
}

static gboolean open_device(GstDnnClUpload *self) {
    g_autofree char *device = NULL;
    g_autoptr(GError) error = NULL;
    g_object_get(self, "device", &device, NULL);
    gboolean named = device && *device;
    DnnClContext *context = named ? NULL : gst_dnn_find_context(GST_ELEMENT(self));
    if (!context && (context = dnn_cl_context_open(device, &error)) && !named)
        gst_dnn_announce_context(GST_ELEMENT(self), context);

    GST_OBJECT_LOCK(self);
    self->context = context;
    self->has_no_device = !context;
    GST_OBJECT_UNLOCK(self);
    if (error && error->code == DNN_ERROR_INVALID) {
        GST_ELEMENT_ERROR(self, RESOURCE, SETTINGS, ("%s", error->message), (NULL));
        return FALSE;
    }
    if (error && error->code == DNN_ERROR_DEVICE)
        GST_ELEMENT_WARNING(self, RESOURCE, FAILED,
                            ("frames stay in system memory: %s", error->message), (NULL));
    return TRUE;
}

static void drop_pool(GstDnnClUpload *self) {
    if (self->pool)
        gst_buffer_pool_set_active(self->pool, FALSE);
    gst_clear_object(&self->pool);
}

static void close_device(GstDnnClUpload *self) {
    drop_pool(self);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    g_clear_pointer(&self->context, dnn_cl_context_unref);
    self->has_no_device = self->has_given_up_cuda = FALSE;
}

/* The base class calls its start() with the sink pad already open, which is too late if upstream is
 * running. */
static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition) {
    GstDnnClUpload *self = GST_DNN_CL_UPLOAD(element);
    gboolean starts = transition == GST_STATE_CHANGE_READY_TO_PAUSED;
    GstStateChangeReturn result =
        starts && !open_device(self)
            ? GST_STATE_CHANGE_FAILURE
            : GST_ELEMENT_CLASS(gst_dnn_cl_upload_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (starts && result == GST_STATE_CHANGE_FAILURE))
        close_device(self);
    return result;
}

static GstCaps *transform_caps(GstBaseTransform *base, GstPadDirection direction, GstCaps *caps,
                               GstCaps *filter) {
    GST_OBJECT_LOCK(base);
    gboolean passes = GST_DNN_CL_UPLOAD(base)->has_no_device;
    GST_OBJECT_UNLOCK(base);
    g_autoptr(GstCaps) own =
        passes ? gst_caps_ref(caps)
               : gst_dnn_caps_in_both_memories(caps, direction == GST_PAD_SINK, NULL);
    g_autoptr(GstCaps) all =
        gst_dnn_caps_leaving_cuda(own, direction == GST_PAD_SINK ? GST_PAD_SRC : GST_PAD_SINK);
    return gst_dnn_caps_limit_to_devices(
        filter ? gst_caps_intersect_full(filter, all, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_ref(all));
}

/* Downstream lists system memory first, for the sake of sources; here the device comes first. */
static GstCaps *fixate_caps(G_GNUC_UNUSED GstBaseTransform *base,
                            G_GNUC_UNUSED GstPadDirection direction, GstCaps *caps,
                            GstCaps *others) {
    g_autoptr(GstCaps) on_device = gst_dnn_caps_in_memory(caps, TRUE);
    if (!gst_caps_can_intersect(on_device, others))
        return gst_caps_fixate(others);
    gst_caps_unref(others);
    return g_steal_pointer(&on_device);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, GstCaps *out) {
    GstDnnClUpload *self = GST_DNN_CL_UPLOAD(base);
    drop_pool(self);
    self->uploads = self->context && gst_dnn_caps_on_device(out) && !gst_dnn_caps_on_device(in);
    self->caps_in_cuda = gst_dnn_caps_in_cuda(in);
    self->leaves_cuda = self->caps_in_cuda && !self->uploads && !gst_dnn_caps_in_cuda(out);
    GST_INFO_OBJECT(self, "%s",
                    self->uploads   ? "putting frames into CLMemory"
                    : self->context ? "passing frames on, as the caps ask"
                                    : "passing frames on, for want of a device");
    return gst_video_info_from_caps(&self->info, in);
}

static gboolean propose_allocation(GstBaseTransform *base, G_GNUC_UNUSED GstQuery *decided,
                                   GstQuery *query) {
    GstDnnClUpload *self = GST_DNN_CL_UPLOAD(base);
    if (self->caps_in_cuda)
        return TRUE;
    if (!self->uploads)
        return gst_pad_peer_query(base->srcpad, query);
    gst_dnn_relay_allocation(base, query);
    return gst_dnn_offer_pool(query, self->context, TRUE);
}

static DnnClContext *context_for_cuda(GstElement *element) {
    GstDnnClUpload *self = GST_DNN_CL_UPLOAD(element);
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(self));
    return self->context && !self->has_given_up_cuda ? dnn_cl_context_ref(self->context) : NULL;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
    GST_OBJECT_LOCK(base);
    gboolean answered = gst_dnn_answer_context_query(query, GST_DNN_CL_UPLOAD(base)->context);
    GST_OBJECT_UNLOCK(base);
    if (!answered &&
        !GST_BASE_TRANSFORM_CLASS(gst_dnn_cl_upload_parent_class)->query(base, direction, query))
        return FALSE;
    if (direction != GST_PAD_SINK)
        return TRUE;
    gst_dnn_limit_cuda_offer(base->sinkpad, query, context_for_cuda);
    return gst_dnn_settle_formats(base->sinkpad, query);
}

/* The pool's buffers are as large as the largest frame so far, whose layout they take over. */
static GstFlowReturn acquire(GstDnnClUpload *self, gsize size, GstBuffer **buffer) {
    if (self->pool && size > self->info.size)
        drop_pool(self);
    if (!self->pool) {
        g_autoptr(GstCaps) caps = gst_video_info_to_caps(&self->info);
        self->info.size = MAX(self->info.size, size);
        self->pool = gst_dnn_cl_buffer_pool_new(self->context);
        GstStructure *config = gst_buffer_pool_get_config(self->pool);
        gst_buffer_pool_config_set_params(config, caps, self->info.size, 0, 0);
        if (!gst_buffer_pool_set_config(self->pool, config) ||
            !gst_buffer_pool_set_active(self->pool, TRUE))
            return GST_FLOW_ERROR;
    }
    return gst_buffer_pool_acquire_buffer(self->pool, buffer, NULL);
}

static void copy_metadata(GstBuffer *from, GstBuffer *to) {
    GstVideoMeta *layout = gst_buffer_get_video_meta(from);
    gst_buffer_copy_into(to, from, GST_BUFFER_COPY_METADATA, 0, -1);
    if (layout && !gst_buffer_get_video_meta(to))
        gst_buffer_add_video_meta_full(to, layout->flags, layout->format, layout->width,
                                       layout->height, layout->n_planes, layout->offset,
                                       layout->stride);
}

static gboolean copy_on_host(GstBuffer *from, GstBuffer *to) {
    GstMapInfo mapping;
    if (!gst_buffer_map(to, &mapping, GST_MAP_WRITE))
        return FALSE;
    gsize size = gst_buffer_extract(from, 0, mapping.data, gst_buffer_get_size(from));
    gst_buffer_unmap(to, &mapping);
    gst_buffer_set_size(to, (gssize)size);
    copy_metadata(from, to);
    return TRUE;
}

/* Into the usual layout, since downstream need not know of CUDA's wider rows. */
static gboolean copy_from_cuda(GstDnnClUpload *self, GstBuffer *from, GstBuffer *to) {
    g_autoptr(GError) error = NULL;
    gst_buffer_copy_into(to, from, GST_BUFFER_COPY_METADATA, 0, -1);
    if (!self->has_given_up_cuda && gst_dnn_cuda_copy_to_cl(from, to, &self->info, &error))
        return TRUE;
    if (error) {
        GST_OBJECT_LOCK(self);
        self->has_given_up_cuda = TRUE;
        GST_OBJECT_UNLOCK(self);
        gst_dnn_give_up_cuda(GST_BASE_TRANSFORM_SINK_PAD(self), error);
    }
    return gst_dnn_buffer_download(from, to, &self->info);
}

static GstFlowReturn generate_output(GstBaseTransform *base, GstBuffer **output) {
    GstDnnClUpload *self = GST_DNN_CL_UPLOAD(base);
    g_autoptr(GstBuffer) input = g_steal_pointer(&base->queued_buf);
    gboolean copies = input && self->uploads && gst_dnn_buffer_context(input) != self->context;
    if (input)
        GST_LOG_OBJECT(self, "frame %" GST_TIME_FORMAT " %s", GST_TIME_ARGS(GST_BUFFER_PTS(input)),
                       copies ? "is copied into CLMemory" : "passes as it is");
    if (!copies) {
        *output = input && self->leaves_cuda
                      ? gst_dnn_buffer_defer_download(g_steal_pointer(&input), &self->info)
                      : g_steal_pointer(&input);
        return GST_FLOW_OK;
    }
    g_autoptr(GstBuffer) copy = NULL;
    gboolean is_cuda = gst_dnn_buffer_is_cuda(input);
    gsize size = is_cuda ? self->info.size : gst_buffer_get_size(input);
    if (acquire(self, size, &copy) != GST_FLOW_OK ||
        !(is_cuda ? copy_from_cuda(self, input, copy) : copy_on_host(input, copy))) {
        GST_ELEMENT_ERROR(self, RESOURCE, NO_SPACE_LEFT,
                          ("no memory for a frame of %zu bytes", size), (NULL));
        return GST_FLOW_ERROR;
    }
    *output = g_steal_pointer(&copy);
    return GST_FLOW_OK;
}

static void finalize(GObject *object) {
    g_free(GST_DNN_CL_UPLOAD(object)->device);
    G_OBJECT_CLASS(gst_dnn_cl_upload_parent_class)->finalize(object);
}

static void gst_dnn_cl_upload_init(GstDnnClUpload *self) {
    /* So the base class allocates nothing and leaves buffers to generate_output(). */
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_dnn_cl_upload_class_init(GstDnnClUploadClass *class) {
    GObjectClass *object = G_OBJECT_CLASS(class);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    g_object_class_install_property(
        object, PROP_DEVICE,
        g_param_spec_string(
            "device", "Device",
            "The OpenCL device: an index from `dnntool devices`, or part of a name. "
            "Unset: the pipeline's, else the best, GPUs first",
            NULL, G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));

    GstElementClass *element = GST_ELEMENT_CLASS(class);
    element->change_state = change_state;
    gst_element_class_set_static_metadata(element, "OpenCL upload", "Filter/Video",
                                          "Keeps frames on an OpenCL device from here on",
                                          GST_DNN_AUTHOR);
    gst_dnn_add_filter_pads(element, GST_DNN_CAPS);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(class);
    transform->transform_caps = transform_caps;
    transform->fixate_caps = fixate_caps;
    transform->set_caps = set_caps;
    transform->propose_allocation = propose_allocation;
    transform->query = query;
    transform->generate_output = generate_output;
}
