/* What users of a hand model complain of: jitter, swapped sides, and limits that do not hold. */
#include <math.h>

#include "tests/infer/rig-crops.h"

#define WIDTH 320
#define HEIGHT 240
#define N_NOISY_FRAMES 16
#define N_SETTLING_FRAMES 4
#define NOISE 24

static Rig *new_rig(int backend, const char *properties) {
    Rig *rig = rig_new("dnninfer model=hand-lite.json model-instance-id=hands backend=%s %s",
                       rig_backends[backend], properties);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_RGBx, WIDTH, HEIGHT), NULL);
    return rig;
}

static GstBuffer *draw(const Rig *rig, int hands) {
    g_autoptr(GPtrArray) frames = rig_draw_hands(&rig->info, hands, 1);
    return gst_buffer_copy_deep(frames->pdata[0]);
}

static GstBuffer *with_noise(GstBuffer *picture, int number) {
    g_autoptr(GRand) random = g_rand_new_with_seed(number);
    GstBuffer *buffer = gst_buffer_copy_deep(picture);
    GstMapInfo map;
    fail_unless(gst_buffer_map(buffer, &map, GST_MAP_WRITE));
    for (gsize i = 0; i < map.size; i++) {
        int value = map.data[i] + g_rand_int_range(random, -NOISE, NOISE + 1);
        map.data[i] = CLAMP(value, 0, 255);
    }
    gst_buffer_unmap(buffer, &map);
    GST_BUFFER_PTS(buffer) = number * GST_SECOND / 30;
    return buffer;
}

/* The mean step of a keypoint from one frame to the next, in pixels. */
static double measure_jitter(Rig *rig, GstBuffer *picture) {
    for (int i = 0; i < N_NOISY_FRAMES; i++)
        gst_harness_push(rig->harness, with_noise(picture, i));
    g_autoptr(GPtrArray) frames = rig_pull(rig, N_NOISY_FRAMES);
    double sum = 0;
    int count = 0;
    for (int i = N_SETTLING_FRAMES; i < N_NOISY_FRAMES; i++) {
        const DnnObject *now = rig_object(frames->pdata[i], 0);
        const DnnObject *before = rig_object(frames->pdata[i - 1], 0);
        fail_unless_equals_string(rig_attribute(now, "handedness"),
                                  rig_attribute(before, "handedness"));
        for (int k = 0; k < now->skeleton->n_points; k++, count++)
            sum += hypotf(now->keypoints[k].x - before->keypoints[k].x,
                          now->keypoints[k].y - before->keypoints[k].y);
    }
    return sum / count;
}

GST_START_TEST(smoothing_steadies_a_noisy_still_hand) {
    g_autoptr(Rig) rig = new_rig(__i__, "max-detections=1");
    g_autoptr(GstBuffer) picture = draw(rig, 1);
    double raw = measure_jitter(rig, picture);
    rig_flush(rig);
    g_object_set(rig->infer, "smoothing", TRUE, NULL);
    double smooth = measure_jitter(rig, picture);
    g_print("Jitter on %s: %.2f pixels, and %.2f with smoothing\n", rig_backends[__i__], raw,
            smooth);
    fail_unless(smooth < raw / 2);
}
GST_END_TEST

static void mirror(GstBuffer *buffer) {
    GstMapInfo map;
    fail_unless(gst_buffer_map(buffer, &map, GST_MAP_READWRITE));
    for (guint32 *row = (guint32 *)map.data; row < (guint32 *)(map.data + map.size); row += WIDTH) {
        for (int x = 0; x < WIDTH / 2; x++) {
            guint32 pixel = row[x];
            row[x] = row[WIDTH - 1 - x];
            row[WIDTH - 1 - x] = pixel;
        }
    }
    gst_buffer_unmap(buffer, &map);
}

GST_START_TEST(a_mirrored_hand_has_the_other_side) {
    g_autoptr(Rig) rig = new_rig(__i__, "static-images=true");
    GstBuffer *mirrored = draw(rig, 1);
    mirror(mirrored);
    g_autoptr(GstBuffer) plain = gst_harness_push_and_pull(rig->harness, draw(rig, 1));
    g_autoptr(GstBuffer) other = gst_harness_push_and_pull(rig->harness, mirrored);
    fail_unless_equals_string(rig_attribute(rig_object(plain, 0), "handedness"), "right");
    fail_unless_equals_string(rig_attribute(rig_object(other, 0), "handedness"), "left");
}
GST_END_TEST

static guint count_hands(Rig *rig, GstBuffer *picture) {
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, gst_buffer_ref(picture));
    return gst_dnn_peek_results(buffer)->objects->len;
}

/* Also for hands that are being tracked, which the detector does not see. */
GST_START_TEST(the_limit_holds_at_once) {
    g_autoptr(Rig) rig = new_rig(__i__, "max-detections=1");
    g_autoptr(GstBuffer) picture = draw(rig, 2);
    fail_unless_equals_int(count_hands(rig, picture), 1);
    const int limits[] = {1, 2, 1, 0};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        g_object_set(rig->infer, "max-detections", limits[i], NULL);
        fail_unless_equals_int(count_hands(rig, picture), limits[i]);
    }
}
GST_END_TEST

static void add_tests(G_GNUC_UNUSED TCase *without_weights) {
    TCase *cases = rig_hand_cases();
    tcase_add_loop_test(cases, smoothing_steadies_a_noisy_still_hand, 0, N_BACKENDS);
    tcase_add_loop_test(cases, a_mirrored_hand_has_the_other_side, 0, N_BACKENDS);
    tcase_add_loop_test(cases, the_limit_holds_at_once, 0, N_BACKENDS);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
