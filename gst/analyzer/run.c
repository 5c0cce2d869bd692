/* A frame's way through a GstDnnAnalyzer. */
#include "gst/analyzer/analyzer.h"
#include "gst/memory/frame.h"
#include "gst/meta/orientation.h"

/* The most bytes by which rows are padded to align them. */
#define MOST_PADDING 256

static gboolean load(GstDnnAnalyzer *self, GError **error) {
    if (!self->model)
        return dnn_fail(error, DNN_ERROR_NOT_FOUND, "no model is set");
    if (!self->instance)
        self->instance = dnn_shared_model_open(NULL, self->model, self->labels_file, error);
    if (!self->instance)
        return FALSE;
    return !self->class_list || self->classes ||
           dnn_model_parse_classes(dnn_shared_model_model(self->instance), self->class_list,
                                   &self->classes, error);
}

static void give_up_device(GstDnnAnalyzer *self, const GError *cause) {
    g_message("%s: going on on the CPU. OpenCL failed: %s", self->model, cause->message);
    self->device_failed = TRUE;
}

/* `context` holds the frame, or is NULL. */
static gboolean choose(GstDnnAnalyzer *self, DnnClContext *context, GError **error) {
    DnnPlacementRequest request = {.kind = self->device_failed ? DNN_BACKEND_CPU : self->backend,
                                   .options = self->options};
    if (request.kind != DNN_BACKEND_CPU) {
        request.device = self->device;
        request.context = context;
        request.frames_on_device = context != NULL;
    }
    const DnnPlacement *before = self->choice;
    if (!(self->choice = dnn_shared_model_choose(self->instance, &request, error)))
        return FALSE;
    const char *warning = dnn_batcher_cascade(self->choice->batcher)->warning;
    if (warning && self->choice != before)
        g_message("%s: %s", self->model, warning);
    if (self->choice->failure)
        give_up_device(self, self->choice->failure);
    return TRUE;
}

gboolean gst_dnn_analyzer_prepare(GstDnnAnalyzer *analyzer, GError **error) {
    g_return_val_if_fail(GST_DNN_IS_ANALYZER(analyzer), FALSE);
    g_autoptr(GMutexLocker) locker = gst_dnn_analyzer_lock(analyzer);
    return load(analyzer, error) && choose(analyzer, NULL, error);
}

static DnnResults *infer(GstDnnAnalyzer *self, const DnnFrame *frame, GError **error) {
    DnnOrderedJob ticket = {
        .task.job = {.frame = *frame,
                     .orientation = gst_dnn_orientation_of(self->direction),
                     .limits = self->limits,
                     .classes = self->classes,
                     .attach_tensors = self->attach_tensors},
        .batcher = self->choice->batcher,
        .follows = dnn_shared_model_model(self->instance)->tracks && !self->static_images,
        .restarts = !self->followed,
    };
    dnn_frame_order_add(self->stream, &ticket);
    dnn_frame_order_wait(self->stream, &ticket);
    dnn_frame_order_remove(self->stream, &ticket);
    if (ticket.task.error)
        g_propagate_error(error, ticket.task.error);
    else
        self->followed = ticket.follows;
    return ticket.task.job.results;
}

static DnnResults *run_once(GstDnnAnalyzer *self, const GstVideoInfo *info, GstBuffer *buffer,
                            DnnClContext *context, GError **error) {
    if (!choose(self, context, error))
        return NULL;
    gboolean in_place = context && context == self->choice->context;
    GstDnnFrame mapping;
    if (!gst_dnn_frame_map(&mapping, info, buffer,
                           in_place ? GST_MAP_READ | GST_DNN_MAP_CL : GST_MAP_READ, error))
        return NULL;
    DnnBackend *backend = dnn_batcher_cascade(self->choice->batcher)->backend;
    DnnFrame frame = mapping.frame;
    DnnResults *results = NULL;
    if (in_place) {
        results = infer(self, &frame, error);
    } else if (dnn_backend_upload(backend, &frame, error)) {
        results = infer(self, &frame, error);
        dnn_backend_release(backend, &frame);
    }
    gst_dnn_frame_unmap(&mapping);
    return results;
}

static gboolean check_format(GstVideoFormat format, int width, int height, GError **error) {
    static GstStaticCaps formats = GST_STATIC_CAPS("video/x-raw, format = " GST_DNN_FORMATS);
    const char *name =
        format > GST_VIDEO_FORMAT_UNKNOWN ? gst_video_format_to_string(format) : NULL;
    g_autoptr(GstCaps) known = gst_static_caps_get(&formats);
    g_autoptr(GstCaps) given =
        gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, name, NULL);
    if (!name || !gst_caps_can_intersect(known, given))
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED, "the frame is %s; expected one of %s",
                        name ? name : "in no known format", GST_DNN_FORMATS);
    if (MIN(width, height) < 1 || MAX(width, height) > DNN_MAX_FRAME_SIDE)
        return dnn_fail(error, MIN(width, height) < 1 ? DNN_ERROR_INVALID : DNN_ERROR_LIMIT,
                        "the frame is %dx%d; expected sides from 1 to %d", width, height,
                        DNN_MAX_FRAME_SIDE);
    return TRUE;
}

static gboolean may_fall_back(const GstDnnAnalyzer *self, const GError *cause) {
    return self->backend == DNN_BACKEND_AUTO && self->choice && self->choice->context &&
           (cause->code == DNN_ERROR_DEVICE || cause->code == DNN_ERROR_LIMIT);
}

static GstDnnResults *run(GstDnnAnalyzer *self, const GstVideoInfo *info, GstBuffer *buffer,
                          DnnClContext *context, GError **error) {
    g_autoptr(GMutexLocker) locker = gst_dnn_analyzer_lock(self);
    if (!check_format(GST_VIDEO_INFO_FORMAT(info), info->width, info->height, error) ||
        !load(self, error))
        return NULL;
    g_autoptr(GError) fault = NULL;
    DnnResults *results = run_once(self, info, buffer, context, &fault);
    if (!results && may_fall_back(self, fault)) {
        give_up_device(self, fault);
        return (GstDnnResults *)run_once(self, info, buffer, context, error);
    }
    if (!results)
        g_propagate_error(error, g_steal_pointer(&fault));
    return (GstDnnResults *)results;
}

GstDnnResults *gst_dnn_analyzer_run(GstDnnAnalyzer *analyzer, GstSample *sample, GError **error) {
    g_return_val_if_fail(GST_DNN_IS_ANALYZER(analyzer) && GST_IS_SAMPLE(sample), NULL);
    GstBuffer *buffer = gst_sample_get_buffer(sample);
    GstCaps *caps = gst_sample_get_caps(sample);
    GstVideoInfo info;
    if (!buffer || !caps || !gst_caps_is_fixed(caps) || !gst_video_info_from_caps(&info, caps) ||
        GST_VIDEO_INFO_FORMAT(&info) == GST_VIDEO_FORMAT_ENCODED) {
        g_autofree char *text = gst_caps_to_string(caps);
        g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID,
                    "the sample has %s buffer and the caps %s; expected a frame of raw video",
                    buffer ? "a" : "no", text);
        return NULL;
    }
    gboolean on_device =
        gst_caps_features_contains(gst_caps_get_features(caps, 0), GST_DNN_CAPS_FEATURE_CL_MEMORY);
    return run(analyzer, &info, buffer, on_device ? gst_dnn_buffer_context(buffer) : NULL, error);
}

GstDnnResults *gst_dnn_analyzer_run_frame(GstDnnAnalyzer *analyzer, const GstVideoFrame *frame,
                                          GError **error) {
    g_return_val_if_fail(GST_DNN_IS_ANALYZER(analyzer) && frame && GST_IS_BUFFER(frame->buffer),
                         NULL);
    return run(analyzer, &frame->info, frame->buffer, NULL, error);
}

/* Spare bytes after the picture do no harm, unless they show that its rows are laid out otherwise.
 */
static gboolean check_surplus(const GstVideoInfo *info, gsize size, GError **error) {
    gsize row = info->stride[0];
    gsize found = size / info->height;
    if (size % info->height || found == row)
        return TRUE;
    if (found % info->width == 0)
        return dnn_fail(
            error, DNN_ERROR_INVALID,
            "%dx%d %s has %zu bytes, but there are %zu, which is %zu a pixel; pass the format "
            "that the pixels have, with one byte a channel",
            info->width, info->height, GST_VIDEO_INFO_NAME(info), info->size, size,
            found / info->width);
    return found >= row + MOST_PADDING || found % 4 ||
           dnn_fail(
               error, DNN_ERROR_INVALID,
               "%dx%d %s has %zu bytes, but there are %zu; if rows are padded, pass the stride %zu",
               info->width, info->height, GST_VIDEO_INFO_NAME(info), info->size, size, found);
}

static gboolean describe_pixels(GstVideoInfo *info, gsize size, GstVideoFormat format, int width,
                                int height, int stride, GError **error) {
    /* The other calls take objects that nobody can have before that. */
    if (!gst_is_initialized())
        return dnn_fail(error, DNN_ERROR_INVALID, "gst_init() has not been called");
    if (!check_format(format, width, height, error))
        return FALSE;
    gst_video_info_set_format(info, format, width, height);
    if (GST_VIDEO_INFO_N_PLANES(info) != 1)
        return dnn_fail(error, DNN_ERROR_UNSUPPORTED,
                        "%s has several planes; pass it as a sample, whose caps give their layout",
                        GST_VIDEO_INFO_NAME(info));
    /* Packed YUV comes in pairs of pixels. */
    int row = GST_VIDEO_INFO_COMP_PSTRIDE(info, 0) *
              (GST_VIDEO_INFO_IS_YUV(info) ? GST_ROUND_UP_2(width) : width);
    info->stride[0] = stride ? stride : row;
    if (info->stride[0] < row)
        return dnn_fail(error, DNN_ERROR_INVALID, "the stride is %d, but a row has %d bytes",
                        stride, row);
    info->size = (gsize)info->stride[0] * (height - 1) + row;
    if (size < info->size)
        return dnn_fail(error, DNN_ERROR_INVALID, "%dx%d %s needs %zu bytes, but there are %zu",
                        width, height, GST_VIDEO_INFO_NAME(info), info->size, size);
    return info->stride[0] != row || check_surplus(info, size, error);
}

GstDnnResults *gst_dnn_analyzer_run_pixels(GstDnnAnalyzer *analyzer, const guint8 *pixels,
                                           gsize size, GstVideoFormat format, gint width,
                                           gint height, gint stride, GError **error) {
    g_return_val_if_fail(GST_DNN_IS_ANALYZER(analyzer) && (pixels || !size), NULL);
    GstVideoInfo info;
    if (!describe_pixels(&info, size, format, width, height, stride, error))
        return NULL;
    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped_full(
        GST_MEMORY_FLAG_READONLY, (gpointer)pixels, size, 0, size, NULL, NULL);
    return run(analyzer, &info, buffer, NULL, error);
}
