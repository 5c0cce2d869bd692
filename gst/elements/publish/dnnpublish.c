/* dnnpublish: passes buffers on, unmapped, and writes a line of JSON for each.
 *
 *   gst-launch-1.0 handtestsrc ! dnninfer model=hand.json ! dnnpublish location=hands.jsonl !
 *       fakesink */
#include <errno.h>
#include <gst/base/gstbasetransform.h>
#include <stdio.h>

#include "gst/elements/elements.h"
#include "gst/elements/json-line.h"
#include "gst/memory/frame.h"
#include "gst/meta/results.h"

G_DECLARE_FINAL_TYPE(GstDnnPublish, gst_dnn_publish, GST, DNN_PUBLISH, GstBaseTransform)

struct _GstDnnPublish {
    GstBaseTransform parent;
    char *location, *source; /* under the object lock */

    GstVideoInfo info;
    FILE *file;
    char *file_name; /* for messages */
    guint64 frames;
};

G_DEFINE_TYPE(GstDnnPublish, gst_dnn_publish, GST_TYPE_BASE_TRANSFORM)
GST_ELEMENT_REGISTER_DEFINE(dnnpublish, "dnnpublish", GST_RANK_NONE, gst_dnn_publish_get_type())

enum { PROP_LOCATION = 1, PROP_SOURCE };

static char **string_property(GstDnnPublish *self, guint id) {
    return id == PROP_LOCATION ? &self->location : &self->source;
}

static char *copy_property(GstDnnPublish *self, guint id) {
    GST_OBJECT_LOCK(self);
    char *copy = g_strdup(*string_property(self, id));
    GST_OBJECT_UNLOCK(self);
    return copy;
}

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec) {
    char **property = string_property(GST_DNN_PUBLISH(object), id);
    GST_OBJECT_LOCK(object);
    g_free(*property);
    *property = g_value_dup_string(value);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec) {
    g_value_take_string(value, copy_property(GST_DNN_PUBLISH(object), id));
}

static gboolean start(GstBaseTransform *base) {
    GstDnnPublish *self = GST_DNN_PUBLISH(base);
    g_autofree char *location = copy_property(self, PROP_LOCATION);
    self->frames = 0;
    self->file = location ? fopen(location, "we") : stdout;
    if (!self->file) {
        const char *cause = g_strerror(errno);
        GST_ELEMENT_ERROR(self, RESOURCE, OPEN_WRITE, ("cannot write to %s: %s", location, cause),
                          (NULL));
        return FALSE;
    }
    self->file_name = g_strdup(location ? location : "standard output");
    return TRUE;
}

static gboolean stop(GstBaseTransform *base) {
    GstDnnPublish *self = GST_DNN_PUBLISH(base);
    /* Every line was flushed, and any failure reported then. */
    if (self->file && self->file != stdout)
        (void)fclose(self->file);
    self->file = NULL;
    g_clear_pointer(&self->file_name, g_free);
    return TRUE;
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *caps, G_GNUC_UNUSED GstCaps *out) {
    return gst_video_info_from_caps(&GST_DNN_PUBLISH(base)->info, caps);
}

/* One call per line keeps the lines of several elements on stdout apart. */
static GstFlowReturn write_line(GstDnnPublish *self, const char *line) {
    if (fprintf(self->file, "%s\n", line) >= 0 && fflush(self->file) == 0)
        return GST_FLOW_OK;
    int cause = errno;
    gst_element_message_full(
        GST_ELEMENT(self), GST_MESSAGE_ERROR, GST_RESOURCE_ERROR,
        cause == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
        g_strdup_printf("cannot write to %s: %s", self->file_name, g_strerror(cause)), NULL,
        __FILE__, GST_FUNCTION, __LINE__);
    return GST_FLOW_ERROR;
}

static GstFlowReturn publish(GstBaseTransform *base, GstBuffer *buffer) {
    GstDnnPublish *self = GST_DNN_PUBLISH(base);
    const DnnResults *results = gst_dnn_peek_results(buffer);
    g_autoptr(DnnResults) none = NULL;
    if (!results) {
        GstVideoRectangle area = gst_dnn_visible_area(&self->info, buffer);
        results = none = dnn_results_new(area.w, area.h, self->info.par_n, self->info.par_d);
    }
    g_autofree char *source = copy_property(self, PROP_SOURCE);
    g_autofree char *line = gst_dnn_json_line(&(GstDnnFrameReport){
        .source = source,
        .number = self->frames++,
        .stream_time = base->segment.format == GST_FORMAT_TIME
                           ? gst_segment_to_stream_time(&base->segment, GST_FORMAT_TIME,
                                                        GST_BUFFER_PTS(buffer))
                           : GST_CLOCK_TIME_NONE,
        .results = results,
    });
    return write_line(self, line);
}

static void finalize(GObject *object) {
    GstDnnPublish *self = GST_DNN_PUBLISH(object);
    g_free(self->location);
    g_free(self->source);
    G_OBJECT_CLASS(gst_dnn_publish_parent_class)->finalize(object);
}

static void gst_dnn_publish_init(GstDnnPublish *self) {
    gst_base_transform_set_passthrough(GST_BASE_TRANSFORM(self), TRUE);
}

static void gst_dnn_publish_class_init(GstDnnPublishClass *class) {
    GObjectClass *object = G_OBJECT_CLASS(class);
    object->set_property = set_property;
    object->get_property = get_property;
    object->finalize = finalize;
    g_object_class_install_property(
        object, PROP_LOCATION,
        g_param_spec_string("location", "Location",
                            "The file to write, which is replaced; unset: standard output", NULL,
                            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY));
    g_object_class_install_property(
        object, PROP_SOURCE,
        g_param_spec_string(
            "source", "Source", "A name for the stream, written on every line", NULL,
            G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING));

    GstElementClass *element = GST_ELEMENT_CLASS(class);
    gst_element_class_set_static_metadata(element, "Result publisher", "Filter/Analyzer/Video",
                                          "Writes each frame's results as a line of JSON",
                                          GST_DNN_AUTHOR);
    gst_dnn_add_filter_pads(element, "video/x-raw(ANY)");

    GstBaseTransformClass *transform = GST_BASE_TRANSFORM_CLASS(class);
    transform->start = start;
    transform->stop = stop;
    transform->set_caps = set_caps;
    transform->transform_ip = publish;
}
