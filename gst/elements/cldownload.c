/* cldownload: leaves video/x-raw(memory:CLMemory).
 *
 *   gst-launch-1.0 handtestsrc ! clupload ! dnninfer model=hand.json ! dnnoverlay ! cldownload !
 *       videoconvert ! autovideosink */
#include "gst/elements/elements.h"
#include "gst/elements/negotiation/formats.h"
#include "gst/elements/transfer.h"
#include "gst/memory/frame.h"
#include "gst/memory/sharing.h"

G_DECLARE_FINAL_TYPE(GstDnnClDownload, gst_dnn_cl_download, GST_DNN, CL_DOWNLOAD, GstBaseTransform)

struct _GstDnnClDownload {
    GstBaseTransform parent;
    gboolean has_warned;
};

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

GST_DNN_DEFINE_ELEMENT_TYPE(GstDnnClDownload, gst_dnn_cl_download, GST_TYPE_BASE_TRANSFORM,
                            "cldownload", "Frames from an OpenCL device")
GST_ELEMENT_REGISTER_DEFINE(cldownload, "cldownload", GST_RANK_NONE, gst_dnn_cl_download_get_type())

static GstCaps *transform_caps(G_GNUC_UNUSED GstBaseTransform *base, GstPadDirection direction,
                               GstCaps *caps, GstCaps *filter) {
    if (direction == GST_PAD_SRC)
        return gst_dnn_caps_in_both_memories(caps, TRUE, filter);
    g_autoptr(GstCaps) host = gst_dnn_caps_in_memory(caps, FALSE);
    return filter ? gst_caps_intersect_full(filter, host, GST_CAPS_INTERSECT_FIRST)
                  : gst_caps_ref(host);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *in, G_GNUC_UNUSED GstCaps *out) {
    GST_INFO_OBJECT(base, "%s",
                    gst_dnn_caps_on_device(in) ? "bringing frames to the host"
                                               : "passing frames on");
    return TRUE;
}

static gboolean propose_allocation(GstBaseTransform *base, G_GNUC_UNUSED GstQuery *decided,
                                   GstQuery *query) {
    return gst_dnn_relay_allocation(base, query);
}

/* The buffer goes on as it is, since its host side is ordinary memory once it is up to date. */
static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer) {
    GstMapInfo mapping;
    GST_LOG_OBJECT(base, "frame %" GST_TIME_FORMAT " is in %s memory",
                   GST_TIME_ARGS(GST_BUFFER_PTS(buffer)),
                   gst_dnn_buffer_context(buffer) ? "OpenCL" : "system");
    if (!gst_dnn_buffer_context(buffer))
        return GST_FLOW_OK;
    if (gst_buffer_map(buffer, &mapping, GST_MAP_READ)) {
        gst_buffer_unmap(buffer, &mapping);
        return GST_FLOW_OK;
    }
    /* The frame was lost with its device. Later frames will stay on the host, so the stream goes
     * on. */
    GstDnnClDownload *self = GST_DNN_CL_DOWNLOAD(base);
    if (!self->has_warned)
        GST_ELEMENT_WARNING(base, RESOURCE, READ,
                            ("dropping frames that cannot be brought back from the device"),
                            (NULL));
    self->has_warned = TRUE;
    return GST_BASE_TRANSFORM_FLOW_DROPPED;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *query) {
    return GST_BASE_TRANSFORM_CLASS(gst_dnn_cl_download_parent_class)
               ->query(base, direction, query) &&
           (direction != GST_PAD_SINK || gst_dnn_settle_formats(base->sinkpad, query));
}

static gboolean stop(GstBaseTransform *base) {
    GST_DNN_CL_DOWNLOAD(base)->has_warned = FALSE;
    return TRUE;
}

static void gst_dnn_cl_download_init(GstDnnClDownload *self) {
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_dnn_cl_download_class_init(GstDnnClDownloadClass *class) {
    GstElementClass *element = GST_ELEMENT_CLASS(class);
    gst_element_class_set_static_metadata(element, "OpenCL download", "Filter/Video",
                                          "Brings frames from an OpenCL device to system memory",
                                          GST_DNN_AUTHOR);
    gst_dnn_add_pad(element, GST_PAD_SINK, GST_DNN_OWN_CAPS);
    gst_dnn_add_pad(element, GST_PAD_SRC, GST_DNN_SYSTEM_CAPS);

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(class);
    transform->set_caps = set_caps;
    transform->stop = stop;
    transform->query = query;
    transform->transform_caps = transform_caps;
    transform->propose_allocation = propose_allocation;
    transform->transform_ip = transform_ip;
}
