/* Times a frame in the tracker, and in the whole of dnntrack with its metas and mirrors. Objects
 * wander over a 1080p frame, with noisy boxes; a tenth are weak and a twentieth are missed. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "gst/meta/results.h"
#include "src/tracking/tracker.h"
#include "tests/support/video.h"

enum { WIDTH = 1920, HEIGHT = 1080, RATE = 30, N_FRAMES = 300, N_RUNS = 7 };

/* A position that goes back and forth between 0 and `extent`. */
static float bounce(double position, double extent) {
    return (float)fabs(fmod(fabs(position), 2 * extent) - extent);
}

/* In a crowd, the boxes keep their size and pile up. Otherwise they cover about a quarter of the
 * frame, however many they are. */
typedef struct {
    int n_objects;
    bool is_crowd;
} Scene;

static DnnResults *frame_of(Scene kind, int frame, GRand *noise) {
    DnnResults *results = dnn_results_new(WIDTH, HEIGHT, 1, 1);
    g_autoptr(GRand) scene = g_rand_new_with_seed(1);
    float size = kind.is_crowd ? 30 : sqrtf(WIDTH * HEIGHT / 8.0F / (float)kind.n_objects);
    for (int i = 0; i < kind.n_objects; i++) {
        double x = g_rand_double_range(scene, 0, 2 * WIDTH);
        double y = g_rand_double_range(scene, 0, 2 * HEIGHT);
        x += size * (g_rand_double_range(scene, -0.1, 0.1) * frame + g_rand_double(noise) / 10);
        y += size * (g_rand_double_range(scene, -0.1, 0.1) * frame + g_rand_double(noise) / 10);
        double luck = g_rand_double(noise);
        if (luck < 0.05)
            continue;
        DnnObject *object = dnn_object_new();
        DnnPoint corner = {bounce(x, WIDTH - size), bounce(y, HEIGHT - 2 * size)};
        object->box = (DnnBox){corner.x, corner.y, corner.x + size, corner.y + 2 * size};
        object->label = g_intern_static_string("person");
        object->confidence = luck < 0.15 ? 0.3F : 0.8F;
        dnn_results_add(results, object);
    }
    return results;
}

/* Microseconds a frame. */
static double time_engine(Scene scene) {
    g_autoptr(GRand) noise = g_rand_new_with_seed(2);
    g_autoptr(DnnTracker) tracker = dnn_tracker_new();
    gint64 spent = 0;
    for (int frame = 0; frame < N_FRAMES; frame++) {
        g_autoptr(DnnResults) results = frame_of(scene, frame, noise);
        gint64 start = g_get_monotonic_time();
        dnn_tracker_update(tracker, &dnn_tracker_defaults, results, frame * DNN_SECOND / RATE);
        spent += g_get_monotonic_time() - start;
    }
    return (double)spent / N_FRAMES;
}

static double time_element(Scene scene) {
    g_autoptr(GRand) noise = g_rand_new_with_seed(2);
    g_autoptr(GstHarness) harness = gst_harness_new("dnntrack");
    gst_harness_set_src_caps_str(harness,
                                 "video/x-raw,format=NV12,width=1920,height=1080,framerate=30/1");
    gint64 spent = 0;
    for (int frame = 0; frame < N_FRAMES; frame++) {
        GstBuffer *buffer = gst_buffer_new();
        GST_BUFFER_PTS(buffer) = frame * GST_SECOND / RATE;
        gst_dnn_attach_results(buffer, frame_of(scene, frame, noise));
        gint64 start = g_get_monotonic_time();
        gst_harness_push(harness, buffer);
        spent += g_get_monotonic_time() - start;
        gst_buffer_unref(gst_harness_pull(harness));
    }
    return (double)spent / N_FRAMES;
}

static int ascending(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_ms(double (*measure)(Scene), Scene scene) {
    double runs[N_RUNS];
    for (int i = 0; i < N_RUNS; i++)
        runs[i] = measure(scene);
    qsort(runs, N_RUNS, sizeof *runs, ascending);
    return runs[N_RUNS / 2] / 1000;
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    printf("%7s %12s %12s\n", "objects", "tracker, ms", "element, ms");
    const Scene scenes[] = {{10, false}, {100, false}, {1000, false}, {500, true}, {5000, true}};
    for (const Scene *scene = scenes; scene < scenes + G_N_ELEMENTS(scenes); scene++)
        printf("%7d %12.3f %12.3f%s\n", scene->n_objects, median_ms(time_engine, *scene),
               median_ms(time_element, *scene), scene->is_crowd ? "  in a crowd" : "");
    return 0;
}
