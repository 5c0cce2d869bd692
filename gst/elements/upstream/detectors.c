#include "gst/elements/upstream/detectors.h"

#include <gst/base/gstbasetransform.h>

#include "config.h"
#include "gst/elements/upstream/walk.h"
#include "gst/meta/results.h"

#define QUERY_NAME "dnn-results-on-every-frame"
#define SILENT_FRAMES 50
#define FIRST_MINOR_THAT_MOVES_METAS 28

gboolean gst_dnn_is_results_query(GstQuery *query) {
    const GstStructure *structure =
        GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : NULL;
    return structure && gst_structure_has_name(structure, QUERY_NAME);
}

gboolean gst_dnn_expects_results(GstPad *sink) {
    g_autoptr(GstQuery) query =
        gst_query_new_custom(GST_QUERY_CUSTOM, gst_structure_new_empty(QUERY_NAME));
    return gst_pad_peer_query(sink, query);
}

/* These packages have no detector, but an application can be one through these two elements. */
static gboolean may_detect(GstElement *element) {
    static const char *const packages[] = {"gstreamer",
                                           "gst-plugins-base",
                                           "gst-plugins-good",
                                           "gst-plugins-ugly",
                                           "gst-libav",
                                           PACKAGE,
                                           NULL};
    static const char *const types[] = {"GstAppSrc", "GstIdentity", NULL};
    return !g_strv_contains(packages, gst_dnn_element_package(element)) ||
           g_strv_contains(types, G_OBJECT_TYPE_NAME(element));
}

/* It makes a new picture, and no meta that depends on the geometry comes along. */
static gboolean drops_detections(GstElement *element) {
    guint major = 0, minor = 0, micro = 0, nano = 0;
    gst_version(&major, &minor, &micro, &nano);
    GstBaseTransform *filter = GST_IS_BASE_TRANSFORM(element) ? GST_BASE_TRANSFORM(element) : NULL;
    return minor < FIRST_MINOR_THAT_MOVES_METAS &&
           (gst_dnn_element_is_a(element, "Compositor") ||
            (filter && gst_dnn_element_is_a(element, "Effect") &&
             !gst_base_transform_is_passthrough(filter) &&
             !gst_base_transform_is_in_place(filter)));
}

/* An application's detector often sits in a pad probe. */
static gboolean has_probes(GstPad *pad) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(GST_OBJECT_GET_LOCK(pad));
    return pad->num_probes > 0;
}

static gboolean find_detector(GstElement *element, GstPad *pad, gpointer data) {
    gboolean *found = data;
    g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
    *found =
        *found || !element || !peer || may_detect(element) || has_probes(pad) || has_probes(peer);
    return !*found && !drops_detections(element);
}

static gboolean may_have_detector(GstPad *sink) {
    gboolean found = has_probes(sink);
    gst_dnn_walk_upstream(sink, find_detector, &found);
    return found;
}

DnnResults *gst_dnn_read_upstream_results(GstPad *sink, GstBuffer *buffer,
                                          const GstVideoInfo *info) {
    DnnResults *results = gst_dnn_read_results(buffer, info);
    gboolean is_silent = !results;
    if (is_silent) {
        results = gst_dnn_empty_results(buffer, info);
        results->doubts = DNN_DOUBT_UNREPORTED;
    }
    if (!gst_dnn_peek_results(buffer) &&
        (gst_dnn_expects_results(sink) || (is_silent && !may_have_detector(sink))))
        results->doubts |= DNN_DOUBT_LOST;
    return results;
}

gboolean gst_dnn_silence_add_frame(GstDnnSilence *silence, const DnnResults *results) {
    if (!(results->doubts & DNN_DOUBT_UNREPORTED))
        silence->n_frames = -1;
    return silence->n_frames >= 0 && ++silence->n_frames >= SILENT_FRAMES &&
           gst_dnn_silence_end(silence);
}

gboolean gst_dnn_silence_end(GstDnnSilence *silence) {
    gboolean was_silent = silence->n_frames > 0;
    if (was_silent)
        silence->n_frames = -1;
    return was_silent;
}
