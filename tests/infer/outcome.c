/* What frames leave with: predicted results, those of several models, and messages. */
#include <gst/dnn/dnn.h>

#include "tests/infer/rig-crops.h"

#define INTERVAL 5
#define SIDE 40
#define STEP 2
#define LAST_SEEN 31

/* A red square crosses the frame, and is gone after LAST_SEEN. */
static GstBuffer *crossing(const Rig *rig, int number) {
    RigPatch square = {NULL, 0, {20 + STEP * number, 40, SIDE, SIDE}, RED};
    GstBuffer *buffer = rig_patched_frame(rig, &square, number <= LAST_SEEN, TRUE);
    GST_BUFFER_PTS(buffer) = number * FRAME_DURATION;
    return buffer;
}

/* Each cell is a pixel, and the bounds of the red ones make a box. */
static void write_finder(void) {
    rig_write_quoted("pixels.prototxt",
                     "input: 'data' input_shape {dim: 1 dim: 3 dim: 120 dim: 160}"
                     " layer {name: 'mean' type: 'Pooling' bottom: 'data' top: 'mean'"
                     "        pooling_param {pool: AVE kernel_size: 1}}");
    rig_write_quoted("finder.json",
                     "{'version': 1, 'model': 'mean.caffemodel', 'definition': 'pixels.prototxt',"
                     " 'labels': ['blue', 'green', 'red'], 'input': {'order': 'bgr', 'std': [32]},"
                     " 'decoder': {'type': 'segment'}}");
    rig_write_crop_models();
}

GST_START_TEST(a_box_neither_blinks_nor_lingers_between_inferences) {
    gboolean tracked = __i__ % 2;
    write_finder();
    g_autoptr(Rig) rig = rig_new("dnninfer model=finder.json inference-interval=%d backend=%s %s",
                                 INTERVAL, rig_backends[__i__ / 2], tracked ? "! dnntrack" : "");
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_RGB, 160, 120), NULL);
    for (int i = 0; i < LAST_SEEN + 3 * INTERVAL; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, crossing(rig, i));
        gboolean shown = i / INTERVAL <= LAST_SEEN / INTERVAL;
        rig_assert_mirrored(buffer, shown);
        if (!shown)
            continue;
        const DnnObject *square = rig_object(buffer, 0);
        fail_unless_equals_int(square->predicted, i % INTERVAL != 0);
        fail_unless_equals_int(square->track_id, tracked);
        /* A box that stood still between inferences would be up to 8 pixels behind. */
        if (i > 2 * INTERVAL)
            assert_near(square->box.x0, 20 + STEP * i, 2);
    }
}
GST_END_TEST

GST_START_TEST(a_frame_of_another_visible_size_is_inferred) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=colors.json inference-interval=100 backend=cpu");
    rig_pass(rig, 0, 1);
    GstBuffer *cropped = rig_frame(rig, 1);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(cropped);
    crop->width = crop->height = 16;
    gst_harness_push(rig->harness, cropped);
    rig_expect(rig, 1, 1);
    rig_pass(rig, 2, 1);
}
GST_END_TEST

GST_START_TEST(a_second_model_adds_its_objects_at_its_own_pace) {
    const char *backend = rig_backends[__i__];
    g_autoptr(Rig) rig = rig_new("dnninfer model=spots.json max-detections=2 backend=%s ! "
                                 "dnninfer model=colors.json inference-interval=2 backend=%s",
                                 backend, backend);
    for (int i = 0; i < 4; i++) {
        g_autoptr(GstBuffer) buffer =
            gst_harness_push_and_pull(rig->harness, rig_plain_frame(rig, i % 2 ? GREEN : RED));
        rig_assert_mirrored(buffer, 3);
        fail_unless_equals_string(rig_object(buffer, 1)->label, i % 2 ? "green" : "red");
        fail_unless_equals_string(rig_object(buffer, 2)->label, "colors");
        fail_unless(!rig_object(buffer, 1)->predicted && rig_object(buffer, 2)->predicted == i % 2);
        fail_unless_equals_int(gst_dnn_peek_results(buffer)->classes->len, 4);
    }
}
GST_END_TEST

/* Of the dnn-results messages so far; they stay the rig's. */
static GPtrArray *list_messages(Rig *rig) {
    GPtrArray *found = g_ptr_array_new();
    rig_n_messages(rig, GST_MESSAGE_ELEMENT);
    for (guint i = 0; i < rig->messages->len; i++)
        if (gst_message_has_name(rig->messages->pdata[i], "dnn-results"))
            g_ptr_array_add(found, rig->messages->pdata[i]);
    return found;
}

/* The segment changes while frames of the old one may be in flight. */
GST_START_TEST(posts_each_frames_results_with_its_times) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=colors.json backend=%s", rig_backends[__i__]);
    rig_pass(rig, 0, 2);
    g_object_set(rig->infer, "post-messages", TRUE, NULL);
    GstSegment later;
    gst_segment_init(&later, GST_FORMAT_TIME);
    later.time = GST_SECOND;
    rig_push(rig, 2, 4);
    gst_harness_push_event(rig->harness, gst_event_new_segment(&later));
    rig_push(rig, 6, 4);
    rig_expect(rig, 2, 8);

    g_autoptr(GPtrArray) messages = list_messages(rig);
    fail_unless_equals_int(messages->len, 8);
    for (int i = 2; i < 10; i++) {
        GstMessage *message = messages->pdata[i - 2];
        GstClockTime time = 0;
        gst_structure_get_clock_time(gst_message_get_structure(message), "stream-time", &time);
        fail_unless_equals_uint64(time, i * FRAME_DURATION + (i < 6 ? 0 : GST_SECOND));
        fail_unless(GST_MESSAGE_SRC(message) == GST_OBJECT(rig->infer));
        assert_near(tiny_color((const DnnResults *)gst_dnn_message_parse_results(message), 0, 0),
                    rig_color_of(i) >> 16, 1);
    }
}
GST_END_TEST

GST_START_TEST(posts_the_objects_that_it_has_described) {
    const RigPatch car = {"car", 1, {0, 0, 20, 20}, BLUE};
    g_autoptr(Rig) rig = rig_new_for_crops(0, "model=hue.json post-messages=true");
    gst_buffer_unref(rig_pass_patches(rig, &car, 1));
    gst_buffer_unref(rig_pass_patches(rig, &car, 0));
    g_autoptr(GPtrArray) messages = list_messages(rig);
    fail_unless_equals_int(messages->len, 2);
    const DnnResults *results =
        (const DnnResults *)gst_dnn_message_parse_results(messages->pdata[0]);
    fail_unless_equals_string(rig_attribute(dnn_results_object(results, 0), "class"), "blue");
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, a_box_neither_blinks_nor_lingers_between_inferences, 0,
                        2 * N_BACKENDS);
    tcase_add_test(cases, a_frame_of_another_visible_size_is_inferred);
    tcase_add_loop_test(cases, a_second_model_adds_its_objects_at_its_own_pace, 0, N_BACKENDS);
    tcase_add_loop_test(cases, posts_each_frames_results_with_its_times, 0, N_BACKENDS);
    tcase_add_test(cases, posts_the_objects_that_it_has_described);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
