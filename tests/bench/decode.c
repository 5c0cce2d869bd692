/* From H.264 to results on an NVIDIA GPU, beside the decoder alone.
 *
 *   bench-decode [OPTION...] CLIP.h264
 *   bench-decode --soak=CLIP.mp4 CHANGING.h264      the second changes its size
 *
 * Rates and processor times are of the middle of a run. It fails if frames in CUDA memory are
 * uploaded, or give other results or other drawings than in system memory. */
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

#include "gst/meta/results.h"

#define SOAK_ROUNDS 10
#define SOAK_FRAMES 20000 /* in a round */
#define SEEKS 4
#define DRAWN_FRAMES 60
#define DRAW "dnnoverlay blur-classes=* show-labels=false"

static const char *model = "hand.json";
static const char *decoder = "h264parse ! nvh264dec";
static const char *soak_clip;
static const char *only = "alone,cuda,host,results";
static int n_streams = 16;
static int n_frames = 1000;

static const GOptionEntry options[] = {
    {"model", 0, 0, G_OPTION_ARG_STRING, &model, "The manifest (hand.json)", "NAME"},
    {"decoder", 0, 0, G_OPTION_ARG_STRING, &decoder, "h264parse ! nvh264dec", "ELEMENTS"},
    {"only", 0, 0, G_OPTION_ARG_STRING, &only, "Some of alone,cuda,host,results", "LIST"},
    {"streams", 0, 0, G_OPTION_ARG_INT, &n_streams, "Streams that run together (16)", "N"},
    {"frames", 0, 0, G_OPTION_ARG_INT, &n_frames, "Frames for each stream (1000)", "N"},
    {"soak", 0, 0, G_OPTION_ARG_FILENAME, &soak_clip, "Join, leave, seek and resize", "CLIP.mp4"},
    {0},
};

static char *infer;

typedef struct {
    GstElement *pipeline;
    atomic_long n_arrived;
    atomic_int n_first; /* of the first stream */
    int n_summed;       /* its frames that go into `digest` */
    gboolean sums_pixels;
    GChecksum *digest;
    guint n_objects;
} Run;

static GstPadProbeReturn count(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *probe,
                               gpointer run) {
    ((Run *)run)->n_arrived++;
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn sum_up(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *probe, gpointer data) {
    Run *run = data;
    const DnnResults *results = gst_dnn_peek_results(probe->data);
    GstMapInfo pixels;
    if (!results || run->n_first >= run->n_summed)
        return GST_PAD_PROBE_OK;
    run->n_objects += results->objects->len;
    for (guint i = 0; i < results->objects->len; i++)
        g_checksum_update(run->digest, (const guchar *)&dnn_results_object(results, i)->box,
                          sizeof(DnnBox));
    if (run->sums_pixels && gst_buffer_map(probe->data, &pixels, GST_MAP_READ)) {
        g_checksum_update(run->digest, pixels.data, (gssize)pixels.size);
        gst_buffer_unmap(probe->data, &pixels);
    }
    run->n_first++;
    return GST_PAD_PROBE_OK;
}

/* Each stream is `source`, the decoder, `filters` and a sink. */
static void start(Run *run, int streams, const char *source, const char *filters) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (int i = 0; i < streams; i++)
        g_string_append_printf(text, " %s ! %s ! %s ! fakesink name=sink%d", source, decoder,
                               filters, i);
    g_autoptr(GError) error = NULL;
    run->pipeline = gst_parse_launch(text->str, &error);
    if (error)
        g_error("%s", error->message);
    run->digest = g_checksum_new(G_CHECKSUM_MD5);
    for (int i = 0; i < streams; i++) {
        g_autofree char *name = g_strdup_printf("sink%d", i);
        g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(run->pipeline), name);
        gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, count, run, NULL);
        if (i == 0)
            gst_pad_add_probe(sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, sum_up, run, NULL);
    }
    gst_element_set_state(run->pipeline, GST_STATE_PLAYING);
}

static void stop(Run *run) {
    gst_element_set_state(run->pipeline, GST_STATE_NULL);
    gst_clear_object(&run->pipeline);
    g_clear_pointer(&run->digest, g_checksum_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Run, stop)

static void await(Run *run, long frames) {
    while (run->n_arrived < frames || run->n_first < run->n_summed) {
        g_autoptr(GstMessage) message =
            gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(run->pipeline), GST_MSECOND,
                                       GST_MESSAGE_ERROR | GST_MESSAGE_WARNING | GST_MESSAGE_EOS);
        if (message)
            g_error("%s", gst_message_get_structure(message)
                              ? gst_structure_to_string(gst_message_get_structure(message))
                              : "the clip is too short");
    }
}

static double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static GstStructure *stats_of(const Run *run) {
    g_autoptr(GstIterator) all =
        gst_bin_iterate_all_by_element_factory_name(GST_BIN(run->pipeline), "dnninfer");
    g_auto(GValue) first = G_VALUE_INIT;
    GstStructure *stats = NULL;
    if (gst_iterator_next(all, &first) == GST_ITERATOR_OK)
        g_object_get(g_value_get_object(&first), "stats", &stats, NULL);
    return stats;
}

/* Returns the bytes that were uploaded. */
static guint64 measure(const char *name, const char *source, const char *filters) {
    g_auto(Run) run = {0};
    start(&run, n_streams, source, filters);
    await(&run, (long)n_streams * n_frames / 4);
    double wall = seconds_on(CLOCK_MONOTONIC), cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    long first = run.n_arrived;
    await(&run, first + (long)n_streams * n_frames);
    double frames = (double)(run.n_arrived - first);
    g_print("%-28s %6.0f frames/s, %.2f ms of processor time a frame", name,
            frames / (seconds_on(CLOCK_MONOTONIC) - wall),
            (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) * 1000 / frames);
    g_autoptr(GstStructure) stats = stats_of(&run);
    guint64 uploaded = 0;
    double batch = 0;
    if (stats && gst_structure_get(stats, "bytes-uploaded", G_TYPE_UINT64, &uploaded, "batch-size",
                                   G_TYPE_DOUBLE, &batch, NULL))
        g_print(", batches of %.1f, %" G_GUINT64_FORMAT " bytes uploaded", batch, uploaded);
    g_print("\n");
    return uploaded;
}

static char *digest_of(const char *source, const char *first, const char *last) {
    g_autofree char *filters = g_strjoin(" ! ", first, infer, last, NULL);
    g_auto(Run) run = {.n_summed = last ? DRAWN_FRAMES : n_frames, .sums_pixels = last != NULL};
    start(&run, 1, source, filters);
    await(&run, 0);
    return g_strdup_printf("%u objects, %s", run.n_objects, g_checksum_get_string(run.digest));
}

static gboolean compare(const char *what, char *found, char *expected) {
    gboolean is_same = g_str_equal(found, expected);
    g_print("%s: %s (%s)\n", what, is_same ? "as through system memory" : "DIFFERENT", found);
    g_free(found);
    g_free(expected);
    return is_same;
}

static gboolean measure_all(const char *source) {
    const char *draw = DRAW, *draw_in_cl = DRAW " ! cldownload";
    g_autofree char *through_host = g_strconcat("video/x-raw ! ", infer, NULL);
    if (strstr(only, "alone"))
        measure("the decoder alone", source, "video/x-raw(memory:CUDAMemory)");
    gboolean ok = !strstr(only, "cuda") || measure(model, source, infer) == 0;
    if (strstr(only, "host"))
        measure("through system memory", source, through_host);
    if (!strstr(only, "results"))
        return ok;
    ok &= compare("results", digest_of(source, "queue", NULL),
                  digest_of(source, "video/x-raw", NULL));
    char *drawn = digest_of(source, "video/x-raw ! clupload", draw_in_cl);
    ok &= compare("drawings", digest_of(source, "queue", draw), g_strdup(drawn));
    return compare("drawings after clupload", digest_of(source, "clupload", draw_in_cl), drawn) &&
           ok;
}

/* One pipeline stays, to keep the model. In each round two more come and go. */
static void soak(const char *changing) {
    g_autofree char *seekable = g_strdup_printf("filesrc location=\"%s\" ! qtdemux", soak_clip);
    g_auto(Run) holder = {0};
    start(&holder, 1, changing, infer);
    await(&holder, 1);
    gst_element_set_state(holder.pipeline, GST_STATE_PAUSED);
    long total = 0;
    for (int round = 0; round < SOAK_ROUNDS; round++) {
        Run resized = {0}, sought = {0};
        start(&resized, n_streams / 2, changing, infer);
        start(&sought, n_streams / 2, seekable, infer);
        for (int seek = 1; seek <= SEEKS; seek++) {
            await(&sought, (long)SOAK_FRAMES / 2 * seek / SEEKS);
            gst_element_seek_simple(sought.pipeline, GST_FORMAT_TIME,
                                    GST_SEEK_FLAG_FLUSH | GST_SEEK_FLAG_KEY_UNIT,
                                    seek * GST_SECOND);
        }
        stop(&sought);
        await(&resized, SOAK_FRAMES / 2);
        stop(&resized);
        total += resized.n_arrived + sought.n_arrived;
        g_autofree char *used = NULL;
        g_spawn_command_line_sync("nvidia-smi --query-gpu=memory.used --format=csv,noheader", &used,
                                  NULL, NULL, NULL);
        g_print("%ld frames; the card holds %s", total,
                used ? used : "what nvidia-smi would say\n");
    }
}

int main(int argc, char **argv) {
    g_autoptr(GOptionContext) context = g_option_context_new("CLIP.h264");
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc != 2) {
        g_printerr("%s\n", error ? error->message : "name one clip");
        return 2;
    }
    gst_init(NULL, NULL);
    infer = g_strdup_printf("dnninfer model=\"%s\" backend=opencl model-instance-id=bench", model);
    g_autofree char *source = g_strdup_printf("multifilesrc loop=true location=\"%s\"", argv[1]);
    gboolean ok = TRUE;
    if (soak_clip)
        soak(source);
    else
        ok = measure_all(source);
    g_free(infer);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
