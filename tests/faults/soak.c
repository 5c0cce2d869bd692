/* Runs a model for a long time, with seeks and changes of caps, and fails if the process holds more
 * at the end than after warming up, or if a frame is lost, stale or without results. It needs the
 * core's plugins and app. */
#include <gst/gst.h>
#include <stdlib.h>

#include "gst/meta/results.h"
#include "tests/faults/usage.h"
#include "tests/support/hands.h"
#include "tests/support/tiny.h"

#define CLIP_FRAMES 24
#define RUN_FRAMES 100   /* between two changes of caps */
#define FLUSHED_FRAMES 8 /* on their way when a seek comes; they do not count */
#define N_REPORTS 20
#define WARM_UP_REPORTS 5
#define LAST_REPORTS 5 /* which are held against those */
#define FRAME_DURATION (GST_SECOND / 25)
#define PATIENCE_S 600

static const char *const formats[] = {
    "format=NV12,width=640,height=360",
    "format=BGRx,width=401,height=301",
    "format=I420,width=480,height=640",
};
#define N_FORMATS ((int)G_N_ELEMENTS(formats))

static const char *model = "hand-lite.json";
static const char *backend = "cpu";
static const char *device = "";
static const char *properties = "";
static const char *before = "identity";
static const char *after = "identity";
static int n_streams = 1;
static int n_frames = 100000;
static int slack_kib = 2048;

static const GOptionEntry options[] = {
    {"model", 0, 0, G_OPTION_ARG_STRING, &model,
     "The manifest (hand-lite.json); spots.json is a tiny one that needs no weights", "NAME"},
    {"backend", 0, 0, G_OPTION_ARG_STRING, &backend, "auto, opencl or cpu (default)", "NAME"},
    {"device", 0, 0, G_OPTION_ARG_STRING, &device, "An index or part of a name", "DEVICE"},
    {"set", 0, 0, G_OPTION_ARG_STRING, &properties, "More of dnninfer's properties", "'A=B C=D'"},
    {"before", 0, 0, G_OPTION_ARG_STRING, &before, "Elements before dnninfer", "'A ! B'"},
    {"after", 0, 0, G_OPTION_ARG_STRING, &after, "Elements after it", "'A ! B'"},
    {"streams", 0, 0, G_OPTION_ARG_INT, &n_streams, "Streams that share the model (1)", "N"},
    {"frames", 0, 0, G_OPTION_ARG_INT, &n_frames, "Frames of all streams together (100000)", "N"},
    {"slack", 0, 0, G_OPTION_ARG_INT, &slack_kib, "Growth of memory that passes (2048)", "KIB"},
    {0},
};

typedef struct {
    GstCaps *caps;
    GstBuffer *frames[CLIP_FRAMES];
} Clip;

typedef struct {
    GstElement *pipeline, *source;
    guint64 next_in;          /* a frame's number gives its timestamp */
    _Atomic guint64 next_out; /* the same at the sink */
    GAsyncQueue *arrived;     /* an entry for each frame that has reached the sink */
} Stream;

static Clip clips[N_FORMATS];
static _Atomic guint64 n_objects, n_arrivals;

static _Noreturn void give_up(const char *complaint) {
    g_printerr("%s\n", complaint);
    _Exit(EXIT_FAILURE);
}

static void require(gboolean holds, const char *complaint) {
    if (!holds)
        give_up(complaint);
}

/* A warning counts as a failure: after a fallback the figures would be another device's. Nobody
 * reads the bus, so nothing may stay on it. */
static GstBusSyncReply watch(G_GNUC_UNUSED GstBus *bus, GstMessage *message,
                             G_GNUC_UNUSED gpointer data) {
    GError *error = NULL;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR)
        gst_message_parse_error(message, &error, NULL);
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_WARNING)
        gst_message_parse_warning(message, &error, NULL);
    require(!error, error ? error->message : NULL);
    gst_message_unref(message);
    return GST_BUS_DROP;
}

static GstElement *launch(const char *description) {
    GError *error = NULL;
    GstElement *pipeline = gst_parse_launch(description, &error);
    require(!error, error ? error->message : NULL);
    gst_bus_set_sync_handler(GST_ELEMENT_BUS(pipeline), watch, NULL, NULL);
    return pipeline;
}

static void draw_clip(Clip *clip, const char *format) {
    g_autofree char *description = g_strdup_printf(
        "handtestsrc hands=2 num-buffers=%d ! video/x-raw,%s ! appsink name=sink sync=false",
        CLIP_FRAMES, format);
    g_autoptr(GstElement) pipeline = launch(description);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    for (int i = 0; i < CLIP_FRAMES; i++) {
        g_autoptr(GstSample) sample = NULL;
        g_signal_emit_by_name(sink, "pull-sample", &sample);
        gst_caps_replace(&clip->caps, gst_sample_get_caps(sample));
        clip->frames[i] = gst_buffer_copy_deep(gst_sample_get_buffer(sample));
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

/* At the sink's pad, a flush is in order with the frames. */
static GstPadProbeReturn on_arrival(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                    gpointer data) {
    Stream *stream = data;
    if (GST_IS_EVENT(info->data)) {
        if (GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP)
            stream->next_out = stream->next_in;
        return GST_PAD_PROBE_OK;
    }
    const DnnResults *results = gst_dnn_peek_results(info->data);
    if (!results)
        give_up("a frame has no results");
    require(GST_BUFFER_PTS(info->data) == stream->next_out++ * FRAME_DURATION,
            "a frame is missing, or has outlived a seek");
    n_objects += results->objects->len;
    n_arrivals++;
    g_async_queue_push(stream->arrived, stream);
    return GST_PAD_PROBE_OK;
}

static gboolean on_seek(G_GNUC_UNUSED GstElement *source, G_GNUC_UNUSED guint64 position,
                        G_GNUC_UNUSED gpointer data) {
    return TRUE;
}

static void start(Stream *stream) {
    g_autofree char *description = g_strdup_printf(
        "appsrc name=source format=time max-bytes=0 stream-type=seekable ! %s ! dnninfer "
        "name=infer model=\"%s\" backend=%s device=\"%s\" %s %s ! %s ! fakesink name=sink "
        "enable-last-sample=false",
        before, model, backend, device, n_streams > 1 ? "model-instance-id=soak" : "", properties,
        after);
    stream->pipeline = launch(description);
    stream->source = gst_bin_get_by_name(GST_BIN(stream->pipeline), "source");
    stream->arrived = g_async_queue_new();
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(stream->pipeline), "sink");
    gst_pad_add_probe(sink->sinkpads->data,
                      GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH, on_arrival,
                      stream, NULL);
    g_signal_connect(stream->source, "seek-data", G_CALLBACK(on_seek), NULL);
    gst_element_set_state(stream->pipeline, GST_STATE_PLAYING);
}

static void stop(Stream *stream) {
    gst_element_set_state(stream->pipeline, GST_STATE_NULL);
    gst_object_unref(stream->source);
    gst_object_unref(stream->pipeline);
    g_async_queue_unref(stream->arrived);
}

/* The clip is played to and fro, so that hands stay tracked. */
static void push(Stream *stream, const Clip *clip, int count) {
    const guint period = 2 * CLIP_FRAMES - 2;
    g_object_set(stream->source, "caps", clip->caps, NULL);
    for (int i = 0; i < count; i++) {
        guint phase = stream->next_in % period;
        g_autoptr(GstBuffer) buffer = gst_buffer_copy_region(
            clip->frames[MIN(phase, period - phase)], GST_BUFFER_COPY_MEMORY, 0, -1);
        GST_BUFFER_PTS(buffer) = stream->next_in++ * FRAME_DURATION;
        GST_BUFFER_DURATION(buffer) = FRAME_DURATION;
        GstFlowReturn flow = GST_FLOW_OK;
        g_signal_emit_by_name(stream->source, "push-buffer", buffer, &flow);
        require(flow == GST_FLOW_OK, "the source refused a frame");
    }
}

static void await(Stream *stream, int count) {
    for (int i = 0; i < count; i++)
        require(g_async_queue_timeout_pop(stream->arrived, PATIENCE_S * G_TIME_SPAN_SECOND) != NULL,
                "a stream hangs");
}

static void seek(Stream *stream) {
    require(gst_element_seek_simple(stream->pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                    (gint64)(stream->next_in * FRAME_DURATION)),
            "a seek failed");
    while (g_async_queue_try_pop(stream->arrived))
        continue;
}

/* A seek with frames in flight, then a run in each format. It ends with every stream idle, so that
 * the figures do not depend on the moment. Returns the frames that count. */
static int run_cycle(Stream *streams) {
    for (int s = 0; s < n_streams; s++)
        push(&streams[s], &clips[N_FORMATS - 1], FLUSHED_FRAMES);
    for (int s = 0; s < n_streams; s++) {
        await(&streams[s], 1);
        seek(&streams[s]);
        for (int c = 0; c < N_FORMATS; c++)
            push(&streams[s], &clips[c], RUN_FRAMES);
    }
    for (int s = 0; s < n_streams; s++)
        await(&streams[s], N_FORMATS * RUN_FRAMES);
    return n_streams * N_FORMATS * RUN_FRAMES;
}

static void print_heading(const Stream *stream) {
    g_autoptr(GstElement) infer = gst_bin_get_by_name(GST_BIN(stream->pipeline), "infer");
    g_autoptr(GstStructure) stats = NULL;
    g_object_get(infer, "stats", &stats, NULL);
    g_print("%s on %s (%s, %s), streams: %d\n%14s", model,
            gst_structure_get_string(stats, "device"), gst_structure_get_string(stats, "backend"),
            gst_structure_get_string(stats, "precision"), n_streams, "frames");
    for (int kind = 0; kind < USAGE_N_KINDS; kind++)
        g_print("%14s", usage_names[kind]);
    g_print("\n");
}

static void print_usage(const char *label, const Usage *usage) {
    g_print("%14s", label);
    for (int kind = 0; kind < USAGE_N_KINDS; kind++)
        g_print("%14ld", usage->of[kind]);
    g_print("\n");
}

/* Pools hold more or fewer buffers as it happens, and GLib starts spare threads when it likes. */
static long slack_of(UsageKind kind) {
    if (kind == USAGE_OBJECTS)
        return 4L * n_streams;
    if (kind == USAGE_THREADS)
        return 2;
    return kind == USAGE_DESCRIPTORS ? 0 : slack_kib;
}

/* Pools and arenas grow and shrink with the frames in flight, so what has to be flat is the floor:
 * the least of the last reports may not pass the most of the warm-up. */
static gboolean is_flat(const Usage *reports) {
    Usage warm = {0};
    Usage last = reports[N_REPORTS - 1];
    gboolean flat = TRUE;
    for (int kind = 0; kind < USAGE_N_KINDS; kind++) {
        for (int i = 0; i < WARM_UP_REPORTS; i++)
            warm.of[kind] = MAX(warm.of[kind], reports[i].of[kind]);
        for (int i = N_REPORTS - LAST_REPORTS; i < N_REPORTS; i++)
            last.of[kind] = MIN(last.of[kind], reports[i].of[kind]);
        if (last.of[kind] > warm.of[kind] + slack_of(kind)) {
            g_print("grown: %s\n", usage_names[kind]);
            flat = FALSE;
        }
    }
    print_usage("warm-up, most", &warm);
    print_usage("end, least", &last);
    return flat;
}

static gboolean soak(Stream *streams) {
    Usage reports[N_REPORTS];
    gint64 done = 0;
    int n_cycles = 0;
    for (int i = 0; i < N_REPORTS; i++) {
        do {
            done += run_cycle(streams);
            n_cycles++;
        } while (done < (gint64)n_frames * (i + 1) / N_REPORTS);
        if (i == 0)
            print_heading(&streams[0]);
        reports[i] = usage_now();
        g_autofree char *label = g_strdup_printf("%" G_GINT64_FORMAT, done);
        print_usage(label, &reports[i]);
    }
    g_print("%d seeks, %d changes of caps, %.2f objects a frame\n", n_cycles * n_streams,
            n_cycles * n_streams * N_FORMATS, (double)n_objects / (double)n_arrivals);
    return is_flat(reports);
}

int main(int argc, char **argv) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || n_streams < 1 || n_frames < 1) {
        g_printerr("%s\n", error ? error->message : "every number must be at least 1");
        return 2;
    }
    tiny_models_create();
    test_find_hand_weights(model); /* the element says best what is missing */
    gst_init(NULL, NULL);
    for (int c = 0; c < N_FORMATS; c++)
        draw_clip(&clips[c], formats[c]);
    g_autofree Stream *streams = g_new0(Stream, n_streams);
    for (int s = 0; s < n_streams; s++)
        start(&streams[s]);
    gboolean flat = soak(streams);
    for (int s = 0; s < n_streams; s++)
        stop(&streams[s]);
    tiny_models_remove();
    g_print("%s\n", flat ? "flat" : "not flat");
    return flat ? EXIT_SUCCESS : EXIT_FAILURE;
}
