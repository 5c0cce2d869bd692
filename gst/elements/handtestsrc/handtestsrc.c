/* handtestsrc: draws moving hands, so that demos and tests need no camera.
 *
 *   gst-launch-1.0 handtestsrc hands=2 ! dnninfer model=hand.json ! overlay */
#include <gst/base/gstpushsrc.h>

#include "gst/elements/elements.h"
#include "gst/elements/handtestsrc/hand-scene.h"
#include "gst/elements/upstream/detectors.h"
#include "gst/memory/frame.h"
#include "gst/meta/results.h"

/* cairo's ARGB32, in bytes. */
#define SCENE_FORMAT                                                                               \
    (G_BYTE_ORDER == G_LITTLE_ENDIAN ? GST_VIDEO_FORMAT_BGRA : GST_VIDEO_FORMAT_ARGB)

G_DECLARE_FINAL_TYPE(GstHandTestSrc, gst_hand_test_src, GST, HAND_TEST_SRC, GstPushSrc)

struct _GstHandTestSrc {
    GstPushSrc parent;
    int hands, gesture, attach_truth; /* atomic */

    GstVideoInfo info;   /* written under the object lock */
    GstVideoFrame scene; /* mapped while there is a converter */
    GstVideoConverter *converter;
    GstClockTime epoch; /* the time of the last seek or change of caps */
    guint64 frames;     /* since then */
};

GST_DEBUG_CATEGORY_STATIC(debug);
#define GST_CAT_DEFAULT debug

GST_DNN_DEFINE_ELEMENT_TYPE(GstHandTestSrc, gst_hand_test_src, GST_TYPE_PUSH_SRC, "handtestsrc",
                            "Drawn hands")
GST_ELEMENT_REGISTER_DEFINE(handtestsrc, "handtestsrc", GST_RANK_NONE, gst_hand_test_src_get_type())

enum { PROP_HANDS = 1, PROP_GESTURE, PROP_IS_LIVE, PROP_ATTACH_TRUTH };

static const GEnumValue gestures[] = {
    {DNN_GESTURE_WAVE, "They spread and bend", "wave"},
    {DNN_GESTURE_PINCH, "Thumb and index finger also meet, every two seconds", "pinch"},
    {DNN_GESTURE_FIST, "They are all curled", "closed-fist"},
    {DNN_GESTURE_POINTING_UP, "The index finger points up", "pointing-up"},
    {DNN_GESTURE_VICTORY, "Index and middle finger make a V", "victory"},
    {DNN_GESTURE_THUMB_UP, "The thumb points up from a fist", "thumb-up"},
    {DNN_GESTURE_THUMB_DOWN, "The thumb points down from a fist", "thumb-down"},
    {0},
};

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec) {
    GstHandTestSrc *self = GST_HAND_TEST_SRC(object);
    if (id == PROP_HANDS)
        g_atomic_int_set(&self->hands, g_value_get_int(value));
    else if (id == PROP_GESTURE)
        g_atomic_int_set(&self->gesture, g_value_get_enum(value));
    else if (id == PROP_ATTACH_TRUTH)
        g_atomic_int_set(&self->attach_truth, g_value_get_boolean(value));
    else
        gst_base_src_set_live(GST_BASE_SRC(self), g_value_get_boolean(value));
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec) {
    GstHandTestSrc *self = GST_HAND_TEST_SRC(object);
    if (id == PROP_HANDS)
        g_value_set_int(value, g_atomic_int_get(&self->hands));
    else if (id == PROP_GESTURE)
        g_value_set_enum(value, g_atomic_int_get(&self->gesture));
    else if (id == PROP_ATTACH_TRUTH)
        g_value_set_boolean(value, g_atomic_int_get(&self->attach_truth));
    else
        g_value_set_boolean(value, gst_base_src_is_live(GST_BASE_SRC(self)));
}

static void free_scene(GstHandTestSrc *self) {
    if (self->converter)
        gst_video_frame_unmap(&self->scene);
    g_clear_pointer(&self->converter, gst_video_converter_free);
}

/* GStreamer's own converter makes the output format, so tests of our sampling do not rest on our
 * own idea of that format. */
static gboolean make_scene(GstHandTestSrc *self) {
    GstVideoInfo info;
    if (!gst_video_info_set_format(&info, SCENE_FORMAT, self->info.width, self->info.height))
        return FALSE;
    info.fps_n = self->info.fps_n;
    info.fps_d = self->info.fps_d;
    g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, info.size, NULL);
    if (!buffer || !gst_video_frame_map(&self->scene, &info, buffer, GST_MAP_READWRITE))
        return FALSE;
    self->converter = gst_video_converter_new(&info, &self->info, NULL);
    if (!self->converter)
        gst_video_frame_unmap(&self->scene);
    return self->converter != NULL;
}

static gboolean stop(GstBaseSrc *base) {
    GstHandTestSrc *self = GST_HAND_TEST_SRC(base);
    free_scene(self);
    self->epoch = self->frames = 0;
    return TRUE;
}

static GstCaps *fixate(GstBaseSrc *base, GstCaps *caps) {
    caps = gst_caps_make_writable(gst_caps_truncate(caps));
    GstStructure *fields = gst_caps_get_structure(caps, 0);
    gst_structure_fixate_field_nearest_int(fields, "width", 640);
    gst_structure_fixate_field_nearest_int(fields, "height", 480);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", 30, 1);
    if (gst_structure_has_field(fields, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
    else
        gst_structure_set(fields, "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
    return GST_BASE_SRC_CLASS(gst_hand_test_src_parent_class)->fixate(base, caps);
}

static GstClockTime time_of_frame(const GstHandTestSrc *self, guint64 frame) {
    if (!self->info.fps_n)
        return self->epoch;
    return self->epoch +
           gst_util_uint64_scale(frame, self->info.fps_d * GST_SECOND, self->info.fps_n);
}

static gboolean set_caps(GstBaseSrc *base, GstCaps *caps) {
    GstHandTestSrc *self = GST_HAND_TEST_SRC(base);
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps))
        return FALSE;
    if (info.fps_n != self->info.fps_n || info.fps_d != self->info.fps_d) {
        self->epoch = time_of_frame(self, self->frames);
        self->frames = 0;
    }
    GST_OBJECT_LOCK(self);
    self->info = info;
    GST_OBJECT_UNLOCK(self);
    GST_INFO_OBJECT(self, "drawing %" GST_PTR_FORMAT, caps);
    free_scene(self);
    return make_scene(self);
}

/* Takes the pool that downstream offers, or else a video pool. */
static gboolean decide_allocation(GstBaseSrc *base, GstQuery *query) {
    g_autoptr(GstBufferPool) pool = NULL;
    guint size = 0;
    guint min = 0;
    guint max = 0;
    if (gst_query_get_n_allocation_pools(query))
        gst_query_parse_nth_allocation_pool(query, 0, &pool, &size, &min, &max);
    else
        gst_query_add_allocation_pool(query, NULL, 0, 0, 0);
    if (!pool)
        pool = gst_video_buffer_pool_new();
    size = MAX(size, GST_HAND_TEST_SRC(base)->info.size);

    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, NULL)) {
        GstCaps *caps = NULL;
        gst_query_parse_allocation(query, &caps, NULL);
        GstStructure *config = gst_buffer_pool_get_config(pool);
        gst_buffer_pool_config_set_params(config, caps, size, min, max);
        gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
        gst_buffer_pool_set_config(pool, config);
    }
    gst_query_set_nth_allocation_pool(query, 0, pool, size, min, max);
    return GST_BASE_SRC_CLASS(gst_hand_test_src_parent_class)->decide_allocation(base, query);
}

static gboolean is_seekable(GstBaseSrc *base) {
    return !gst_base_src_is_live(base);
}

static gboolean do_seek(GstBaseSrc *base, GstSegment *segment) {
    GstHandTestSrc *self = GST_HAND_TEST_SRC(base);
    if (segment->rate < 0)
        return FALSE;
    segment->time = segment->start;
    self->epoch = segment->position;
    self->frames = 0;
    return TRUE;
}

/* The base class waits for these times, which paces a live source. */
static void get_times(GstBaseSrc *base, GstBuffer *buffer, GstClockTime *start, GstClockTime *end) {
    *start = gst_base_src_is_live(base) ? GST_BUFFER_PTS(buffer) : GST_CLOCK_TIME_NONE;
    *end = GST_CLOCK_TIME_NONE;
}

static gboolean query(GstBaseSrc *base, GstQuery *query) {
    if (gst_dnn_is_results_query(query))
        return g_atomic_int_get(&((GstHandTestSrc *)base)->attach_truth);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY || !gst_base_src_is_live(base))
        return GST_BASE_SRC_CLASS(gst_hand_test_src_parent_class)->query(base, query);
    const GstVideoInfo *info = &GST_HAND_TEST_SRC(base)->info;
    GST_OBJECT_LOCK(base);
    GstClockTime frame =
        info->fps_n ? gst_util_uint64_scale(GST_SECOND, info->fps_d, info->fps_n) : 0;
    GST_OBJECT_UNLOCK(base);
    /* As a camera, it is a frame late; unlike one, it loses nothing by waiting. */
    gst_query_set_latency(query, TRUE, frame, GST_CLOCK_TIME_NONE);
    return TRUE;
}

/* Returns what it drew. */
static DnnResults *draw_scene(GstHandTestSrc *self, GstClockTime time) {
    const GstVideoInfo *info = &self->info;
    DnnResults *truth = dnn_results_new(info->width, info->height, info->par_n, info->par_d);
    cairo_surface_t *image =
        cairo_image_surface_create_for_data(self->scene.data[0], CAIRO_FORMAT_ARGB32, info->width,
                                            info->height, self->scene.info.stride[0]);
    dnn_scene_draw(image, g_atomic_int_get(&self->hands), g_atomic_int_get(&self->gesture),
                   (double)time / GST_SECOND, truth);
    cairo_surface_destroy(image);
    return truth;
}

static GstFlowReturn fill(GstPushSrc *base, GstBuffer *buffer) {
    GstHandTestSrc *self = GST_HAND_TEST_SRC(base);
    /* A frame rate of 0 asks for a still picture. */
    if (!self->info.fps_n && self->frames)
        return GST_FLOW_EOS;
    GST_BUFFER_PTS(buffer) = time_of_frame(self, self->frames++);
    if (self->info.fps_n)
        GST_BUFFER_DURATION(buffer) = time_of_frame(self, self->frames) - GST_BUFFER_PTS(buffer);

    g_autoptr(DnnResults) truth = draw_scene(self, GST_BUFFER_PTS(buffer));
    GST_LOG_OBJECT(self, "frame %" GST_TIME_FORMAT ": %u hands",
                   GST_TIME_ARGS(GST_BUFFER_PTS(buffer)), truth->objects->len);
    if (g_atomic_int_get(&self->attach_truth))
        gst_dnn_attach_results(buffer, g_steal_pointer(&truth));

    GstVideoFrame frame;
    if (!gst_video_frame_map(&frame, &self->info, buffer, GST_MAP_WRITE)) {
        GST_ELEMENT_ERROR(self, RESOURCE, WRITE, ("cannot map a buffer of downstream's pool"),
                          (NULL));
        return GST_FLOW_ERROR;
    }
    gst_video_converter_frame(self->converter, &self->scene, &frame);
    gst_video_frame_unmap(&frame);
    return GST_FLOW_OK;
}

static void gst_hand_test_src_init(GstHandTestSrc *self) {
    self->hands = 1;
    gst_base_src_set_format(GST_BASE_SRC(self), GST_FORMAT_TIME);
}

static void install_properties(GObjectClass *object) {
    GParamFlags flags = G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS;
    object->set_property = set_property;
    object->get_property = get_property;
    g_object_class_install_property(
        object, PROP_HANDS,
        g_param_spec_int("hands", "Hands", "How many hands to draw: a right one, then a left one",
                         0, DNN_SCENE_MAX_HANDS, 1, flags | GST_PARAM_MUTABLE_PLAYING));
    g_object_class_install_property(
        object, PROP_GESTURE,
        g_param_spec_enum("gesture", "Gesture", "What the fingers do",
                          g_enum_register_static("GstHandTestSrcGesture", gestures),
                          DNN_GESTURE_WAVE, flags | GST_PARAM_MUTABLE_PLAYING));
    g_object_class_install_property(
        object, PROP_IS_LIVE,
        g_param_spec_boolean("is-live", "Is live", "Deliver frames in real time, as a camera does",
                             FALSE, flags));
    g_object_class_install_property(
        object, PROP_ATTACH_TRUTH,
        g_param_spec_boolean("attach-truth", "Attach truth",
                             "Attach the drawn hands' true joints and sides as results", FALSE,
                             flags | GST_PARAM_MUTABLE_PLAYING));
}

static void gst_hand_test_src_class_init(GstHandTestSrcClass *class) {
    install_properties(G_OBJECT_CLASS(class));

    GstElementClass *element = GST_ELEMENT_CLASS(class);
    gst_element_class_set_static_metadata(element, "Hand test source", "Source/Video",
                                          "Draws moving hands whose true joints are known",
                                          GST_DNN_AUTHOR);
    gst_dnn_add_pad(
        element, GST_PAD_SRC,
        GST_DNN_CAPS_OF("video/x-raw", GST_DNN_FORMATS) ", interlace-mode = (string) progressive"
                                                        ", multiview-mode = (string) mono");

    GstBaseSrcClass *source = GST_BASE_SRC_CLASS(class);
    source->stop = stop;
    source->fixate = fixate;
    source->set_caps = set_caps;
    source->decide_allocation = decide_allocation;
    source->is_seekable = is_seekable;
    source->do_seek = do_seek;
    source->get_times = get_times;
    source->query = query;
    GST_PUSH_SRC_CLASS(class)->fill = fill;
}
