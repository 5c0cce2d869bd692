/* What dnninfer costs in a pipeline: two hands in 1080p NV12 frames that were drawn beforehand and
 * are uploaded anew each time. It needs the core's plugins and app, and fails only if the results
 * of streams that run together differ from theirs alone. */
#include <stdlib.h>
#include <time.h>

#include "tests/bench/feed.h"
#include "tests/support/clshim.h"
#include "tests/support/hands.h"

#define WARM_UP_FRAMES 10
#define MOST_COMPARED_FRAMES 120
#define LIVE_RATE 30

static const char *model = "hand.json";
static const char *backend = "opencl";
static const char *precision = "auto";
static const char *device = "";
static const char *properties = "";
static const char *only = "single,many,live,readback";
static int n_streams = 32;
static int n_frames = 600;
static int clip_frames = 48;
static int live_seconds = 5;

static const GOptionEntry options[] = {
    {"model", 0, 0, G_OPTION_ARG_STRING, &model, "The manifest (hand.json)", "NAME"},
    {"backend", 0, 0, G_OPTION_ARG_STRING, &backend, "auto, opencl (default) or cpu", "NAME"},
    {"precision", 0, 0, G_OPTION_ARG_STRING, &precision, "auto (default), fp32 or fp16", "NAME"},
    {"device", 0, 0, G_OPTION_ARG_STRING, &device, "An index or part of a name", "DEVICE"},
    {"set", 0, 0, G_OPTION_ARG_STRING, &properties, "More of dnninfer's properties", "'A=B C=D'"},
    {"only", 0, 0, G_OPTION_ARG_STRING, &only, "Some of single,many,live,readback", "LIST"},
    {"streams", 0, 0, G_OPTION_ARG_INT, &n_streams, "Streams that run together (32)", "N"},
    {"frames", 0, 0, G_OPTION_ARG_INT, &n_frames, "Frames for each stream (600)", "N"},
    {"clip", 0, 0, G_OPTION_ARG_INT, &clip_frames, "Different frames to draw (48)", "N"},
    {"seconds", 0, 0, G_OPTION_ARG_INT, &live_seconds, "Length of the live stream (5)", "N"},
    {0},
};

static char *infer, *shared_infer; /* the element's description, alone and as one of many */

static double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int compare_doubles(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double delay_at(Feed *feed, double share) {
    g_array_sort(feed->delays, compare_doubles);
    return g_array_index(feed->delays, double, (guint)(share * (feed->delays->len - 1)));
}

static void step(Feed *feed, int count) {
    for (int i = 0; i < count; i++) {
        feed_push(feed, 1);
        feed_wait(feed, 1);
    }
}

static Feed *warm_feed(const char *filters, GPtrArray *clip, gboolean live) {
    Feed *feed = feed_new(filters, clip, 0, live);
    step(feed, WARM_UP_FRAMES);
    g_array_set_size(feed->delays, 0);
    return feed;
}

/* Its frame is blank, since drawing hands would take a second element and so warm everything up.
 * The feed that it returns keeps the device open for the rest. */
static Feed *measure_start(GPtrArray *blank) {
    double start = seconds_on(CLOCK_MONOTONIC);
    Feed *feed = feed_new(infer, blank, 0, FALSE);
    step(feed, 1);
    double taken = seconds_on(CLOCK_MONOTONIC) - start;
    g_autoptr(GstStructure) stats = feed_stats(feed);
    g_print("%s on %s (%s, %s), 1920x1080 NV12\n", model, gst_structure_get_string(stats, "device"),
            gst_structure_get_string(stats, "backend"),
            gst_structure_get_string(stats, "precision"));
    g_print("first result: %.0f ms, %ld programs compiled\n", taken * 1000,
            (long)test_cl.source_builds);
    return feed;
}

static double hands_per_frame(const Feed *feed) {
    double sum = 0;
    for (guint i = 0; i < feed->results->len; i++)
        sum += ((DnnResults *)g_ptr_array_index(feed->results, i))->objects->len;
    return sum / feed->results->len;
}

static const char *memory_of(GPtrArray *clip) {
    return clip_is_pinned(clip) ? "pinned" : "pageable";
}

static void measure_single(GPtrArray *clip) {
    g_autoptr(Feed) feed = warm_feed(infer, clip, FALSE);
    long written = test_cl.bytes_written;
    long launches = test_cl.launches;
    step(feed, n_frames);
    g_print("one stream, %s: median %.3f ms, 99%% %.3f ms from buffer in to result; a frame has "
            "%.2f hands, %ld launches, %ld bytes uploaded\n",
            memory_of(clip), delay_at(feed, 0.5), delay_at(feed, 0.99), hands_per_frame(feed),
            (test_cl.launches - launches) / n_frames, (test_cl.bytes_written - written) / n_frames);
}

static gboolean equals_alone(const Feed *feed, TestHandErrors *worst) {
    g_autoptr(Feed) alone = feed_new(infer, feed->clip, feed->first, FALSE);
    guint count = MIN(feed->results->len, MOST_COMPARED_FRAMES);
    TestHandErrors errors = {0};
    feed_push(alone, count);
    feed_finish(alone);
    for (guint i = 0; i < count; i++)
        test_hand_errors_add(&errors, g_ptr_array_index(feed->results, i),
                             g_ptr_array_index(alone->results, i));
    if (test_hand_errors_mean(&errors) >= test_hand_errors_mean(worst))
        *worst = errors;
    return test_hand_errors_fit_video(&errors);
}

/* Returns the seconds that it took. */
static double run_together(GPtrArray *feeds, int count) {
    double start = seconds_on(CLOCK_MONOTONIC);
    for (int frame = 0; frame < count; frame++)
        for (guint i = 0; i < feeds->len; i++)
            feed_push(g_ptr_array_index(feeds, i), 1);
    for (guint i = 0; i < feeds->len; i++)
        feed_wait(g_ptr_array_index(feeds, i), count);
    return seconds_on(CLOCK_MONOTONIC) - start;
}

/* Each stream starts elsewhere in the clip, so that one which got another's results would show. */
static gboolean measure_many(GPtrArray *clip) {
    g_autoptr(GPtrArray) feeds = g_ptr_array_new_with_free_func((GDestroyNotify)feed_free);
    for (int i = 0; i < n_streams; i++)
        g_ptr_array_add(feeds, feed_new(shared_infer, clip, 3 * i, FALSE));
    run_together(feeds, WARM_UP_FRAMES);
    double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    double taken = run_together(feeds, n_frames);
    cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu;

    g_autoptr(GstStructure) stats = feed_stats(g_ptr_array_index(feeds, 0));
    double batch = 0;
    gst_structure_get_double(stats, "batch-size", &batch);
    g_print("%d streams, %s: %.0f frames/s in all, batches of %.1f, %.1f cores\n", n_streams,
            memory_of(clip), (double)n_streams * n_frames / taken, batch, cpu / taken);

    TestHandErrors worst = {0};
    int n_equal = 0;
    for (int i = 0; i < n_streams; i++)
        n_equal += equals_alone(g_ptr_array_index(feeds, i), &worst);
    g_autofree char *text = test_hand_errors_describe(&worst);
    g_print("  %d of them as when alone; the furthest: %s\n", n_equal, text);
    return n_equal == n_streams;
}

static void measure_live(GPtrArray *clip) {
    g_autoptr(Feed) feed = warm_feed(infer, clip, TRUE);
    int count = live_seconds * LIVE_RATE;
    g_usleep(G_USEC_PER_SEC); /* a thread of NVIDIA's driver spins on for a while after a burst */
    double start = seconds_on(CLOCK_MONOTONIC);
    double cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID);
    for (int i = 1; i <= count; i++) {
        feed_push(feed, 1);
        double rest = start + (double)i / LIVE_RATE - seconds_on(CLOCK_MONOTONIC);
        g_usleep((gulong)(MAX(rest, 0) * G_USEC_PER_SEC));
    }
    feed_wait(feed, count);
    double share =
        (seconds_on(CLOCK_PROCESS_CPUTIME_ID) - cpu) / (seconds_on(CLOCK_MONOTONIC) - start);
    g_autoptr(GstStructure) stats = feed_stats(feed);
    guint64 skipped = 0;
    gst_structure_get_uint64(stats, "skipped", &skipped);
    g_print("live at %d frames/s, %s: %.1f%% of one core, median %.3f ms, %u frames skipped\n",
            LIVE_RATE, memory_of(clip), 100 * share, delay_at(feed, 0.5), (guint)skipped);
}

static void measure_readback(GPtrArray *clip) {
    g_autofree char *filters =
        g_strdup_printf("clupload device=\"%s\" ! %s ! dnnoverlay", device, infer);
    g_autoptr(Feed) feed = feed_new(filters, clip, 0, FALSE);
    step(feed, 1); /* preparing the model is no part of a frame's cost */
    long read = test_cl.bytes_read;
    feed_push(feed, n_frames);
    feed_finish(feed);
    g_print("clupload ! dnninfer ! dnnoverlay: %ld bytes read back a frame, %s at the sink\n",
            (test_cl.bytes_read - read) / n_frames, feed->on_device ? "CLMemory" : "system memory");
}

static gboolean measure(void) {
    g_autoptr(GPtrArray) blank = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    gsize size = 1920 * 1080 * 3 / 2;
    g_ptr_array_add(blank, gst_buffer_new_wrapped(g_malloc0(size), size));
    g_autoptr(Feed) holder = measure_start(blank);

    g_autoptr(GPtrArray) offered = clip_draw(infer, clip_frames);
    g_autoptr(GPtrArray) pageable = clip_copy_to_pageable(offered);
    GPtrArray *clips[] = {offered, pageable};
    gboolean equal = TRUE;
    for (int i = clip_is_pinned(offered) ? 0 : 1; i < 2; i++) {
        if (strstr(only, "single"))
            measure_single(clips[i]);
        if (strstr(only, "many"))
            equal = measure_many(clips[i]) && equal;
        if (strstr(only, "live"))
            measure_live(clips[i]);
    }
    if (strstr(only, "readback"))
        measure_readback(pageable);
    return equal;
}

int main(int argc, char **argv) {
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_autoptr(GError) error = NULL;
    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || n_streams < 1 || n_frames < 1 ||
        clip_frames < 1 || live_seconds < 1) {
        g_printerr("%s\n", error ? error->message : "every number must be at least 1");
        return 2;
    }
    test_find_hand_weights(model); /* the element says best what is missing */
    gst_init(NULL, NULL);
    infer = g_strdup_printf("dnninfer name=infer model=\"%s\" backend=%s precision=%s "
                            "device=\"%s\" %s",
                            model, backend, precision, device, properties);
    shared_infer = g_strconcat(infer, " model-instance-id=bench", NULL);
    gboolean equal = measure();
    g_free(shared_infer);
    g_free(infer);
    return equal ? EXIT_SUCCESS : EXIT_FAILURE;
}
