/* Several frames in flight: order, events, the end of the stream, flushes and flow errors. */
#include "tests/infer/rig.h"

static Rig *new_rig(int backend, const char *properties) {
    return rig_new("dnninfer model=colors.json backend=%s %s", rig_backends[backend], properties);
}

static GstPadProbeReturn note(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer log) {
    if (GST_IS_BUFFER(info->data))
        g_string_append_c(log, '.');
    else
        g_string_append_printf(log, "[%s]", GST_EVENT_TYPE_NAME(info->data));
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(events_keep_their_place_and_eos_drains) {
    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(Rig) rig = new_rig(__i__, "");
    rig_pass(rig, 0, 1);
    gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_DATA_DOWNSTREAM, note, log, NULL);
    test_cl.launch_delay = 2000;
    rig_push(rig, 1, 3);
    gst_harness_push_event(rig->harness, gst_event_new_tag(gst_tag_list_new_empty()));
    rig_push(rig, 4, 2);
    gst_harness_push_event(rig->harness, gst_event_new_gap(GST_SECOND, 1));
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_BGRx, 20, 20), NULL);
    rig_push(rig, 6, 4);
    rig_finish(rig);
    fail_unless_equals_string(log->str, "...[tag]..[gap][caps]....[eos]");
    rig_expect(rig, 1, 9);
    fail_unless_equals_int(rig_count(rig, "inferred"), 10);
}
GST_END_TEST

GST_START_TEST(a_drain_query_waits_for_every_frame) {
    g_autoptr(Rig) rig = new_rig(__i__, "");
    test_cl.launch_delay = 2000;
    rig_push(rig, 0, 4);
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    gst_pad_peer_query(rig->harness->srcpad, drain);
    fail_unless_equals_int(gst_harness_buffers_in_queue(rig->harness), 4);
}
GST_END_TEST

static gpointer push_one_more(gpointer rig) {
    return GINT_TO_POINTER(gst_harness_push(((Rig *)rig)->harness, rig_frame(rig, 3)));
}

/* The device stands still, yet three frames are taken and uploaded. */
GST_START_TEST(frames_overlap_up_to_the_limit) {
    g_autoptr(Rig) rig = new_rig(1, "max-in-flight=3");
    long written = test_cl.bytes_written;
    test_cl.launches_wait = TRUE;
    rig_push(rig, 0, 3);
    GThread *thread = g_thread_new("fourth", push_one_more, rig);
    g_usleep(50000);
    fail_unless_equals_int(test_cl.bytes_written - written, 3 * rig->info.size);
    fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 0);
    test_cl.launches_wait = FALSE;
    fail_unless_equals_int(GPOINTER_TO_INT(g_thread_join(thread)), GST_FLOW_OK);
    rig_expect(rig, 0, 4);
}
GST_END_TEST

GST_START_TEST(waits_for_the_device_asleep) {
    g_autoptr(Rig) rig = rig_new("clupload ! dnninfer model=colors.json ! dnnoverlay ! cldownload");
    rig_pass(rig, 0, 8);
    long before = test_cl.spinning_waits;
    rig_pass(rig, 8, 20);
    fail_unless_equals_int(test_cl.spinning_waits, before);
}
GST_END_TEST

/* With an interval, a stale countdown or stale results would show as well as a stale frame. */
GST_START_TEST(nothing_survives_a_flush) {
    g_autoptr(Rig) rig = new_rig(__i__, "inference-interval=2");
    for (int i = 0; i < 100; i++) {
        rig_push(rig, 200, i % 5);
        if (i % 10 == 0)
            gst_harness_push_event(rig->harness, gst_event_new_eos());
        rig_flush(rig);
        rig_pass(rig, i, 1);
    }
}
GST_END_TEST

GST_START_TEST(caps_that_were_in_flight_survive_a_flush) {
    g_autoptr(Rig) rig = new_rig(__i__, "");
    test_cl.launch_delay = 5000;
    rig_push(rig, 0, 3);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_BGRx, 20, 20), NULL);
    rig_flush(rig);
    rig_pass(rig, 7, 1);
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(rig->harness->sinkpad);
    g_autoptr(GstCaps) expected = gst_video_info_to_caps(&rig->info);
    fail_unless(gst_caps_is_equal(caps, expected));
}
GST_END_TEST

GST_START_TEST(seeks_while_playing_and_paused) {
    g_autofree char *description =
        g_strdup_printf("videotestsrc ! video/x-raw,width=64,height=48,framerate=25/1 ! "
                        "dnninfer model=colors.json backend=%s ! fakesink name=sink sync=true",
                        rig_backends[__i__]);
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, NULL);
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    for (int i = 0; i < 100; i++) {
        GstState state = i / 10 % 2 ? GST_STATE_PLAYING : GST_STATE_PAUSED;
        GstClockTime target = (GstClockTime)(i * 7 % 10) * 1000 * GST_SECOND;
        gst_element_set_state(pipeline, state);
        gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE);
        fail_unless(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0));
        fail_unless(gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                            (gint64)target));
        fail_unless_equals_int(gst_element_get_state(pipeline, NULL, NULL, GST_CLOCK_TIME_NONE),
                               GST_STATE_CHANGE_SUCCESS);
        g_autoptr(GstSample) sample = NULL;
        g_object_get(sink, "last-sample", &sample, NULL);
        GstBuffer *buffer = gst_sample_get_buffer(sample);
        fail_unless(GST_BUFFER_PTS(buffer) - target < 1000 * GST_SECOND);
        fail_unless(gst_dnn_peek_results(buffer));
    }
    gst_element_set_state(pipeline, GST_STATE_NULL);
}
GST_END_TEST

GST_START_TEST(frames_between_inferences_get_the_last_results) {
    g_autoptr(Rig) rig = new_rig(__i__, "inference-interval=5");
    rig_push(rig, 0, 12);
    for (int i = 0; i < 12; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
        rig_assert_results(buffer, i / 5 * 5);
        fail_unless_equals_int(dnn_results_object(gst_dnn_peek_results(buffer), 0)->predicted,
                               i % 5 != 0);
    }
    fail_unless_equals_int(rig_count(rig, "frames"), 12);
    fail_unless_equals_int(rig_count(rig, "inferred"), 3);
    g_object_set(rig->infer, "inference-interval", 1, NULL);
    rig_pass(rig, 12, 3);
}
GST_END_TEST

GST_START_TEST(static_images_carry_nothing_over) {
    g_autoptr(Rig) rig = new_rig(0, "inference-interval=2 static-images=true");
    rig_pass(rig, 0, 1);
    g_autoptr(GstBuffer) second = gst_harness_push_and_pull(rig->harness, rig_frame(rig, 1));
    fail_unless_equals_int(gst_dnn_peek_results(second)->objects->len, 0);
}
GST_END_TEST

GST_START_TEST(one_frame_gives_one_result_every_time) {
    g_autoptr(Rig) rig = new_rig(__i__, "");
    g_autoptr(GstBuffer) first = gst_harness_push_and_pull(rig->harness, rig_frame(rig, 9));
    for (int i = 0; i < 100; i++)
        rig_push(rig, 9, 1);
    for (int i = 0; i < 100; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
        for (int value = 0; value < 3 * TINY_GRID * TINY_GRID; value++)
            fail_unless(tiny_color(gst_dnn_peek_results(buffer), value / 3, value % 3) ==
                        tiny_color(gst_dnn_peek_results(first), value / 3, value % 3));
    }
}
GST_END_TEST

/* The source has finished before its only frame finds that nothing is linked. */
GST_START_TEST(a_flow_error_is_reported_once_however_short_the_stream) {
    g_autofree char *description = g_strdup_printf(
        "videotestsrc num-buffers=%d ! dnninfer model=colors.json backend=cpu", __i__ ? 100 : 1);
    rig_assert_refused(description, "*stream error*");
}
GST_END_TEST

typedef struct {
    gint may_answer, n_frames;
} Refuser;

static GstPadProbeReturn refuse(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    Refuser *refuser = data;
    wait_until(g_atomic_int_get(&refuser->may_answer));
    g_atomic_int_inc(&refuser->n_frames);
    gst_buffer_unref(info->data);
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
    return GST_PAD_PROBE_HANDLED;
}

/* Each further frame would make the element downstream post its error again. */
GST_START_TEST(no_frame_follows_an_error_downstream) {
    Refuser refuser = {0};
    g_autoptr(Rig) rig = new_rig(0, "");
    gulong probe =
        gst_pad_add_probe(rig->harness->sinkpad, GST_PAD_PROBE_TYPE_BUFFER, refuse, &refuser, NULL);
    rig_push(rig, 0, 3);
    g_atomic_int_set(&refuser.may_answer, TRUE);
    g_autoptr(GstQuery) drain = gst_query_new_drain();
    gst_pad_peer_query(rig->harness->srcpad, drain);
    fail_unless_equals_int(g_atomic_int_get(&refuser.n_frames), 1);
    fail_unless_equals_int(gst_harness_push(rig->harness, rig_frame(rig, 3)), GST_FLOW_ERROR);
    gst_pad_remove_probe(rig->harness->sinkpad, probe);
    rig_flush(rig);
    rig_pass(rig, 4, 1);
}
GST_END_TEST

GST_START_TEST(a_small_pool_upstream_is_enough) {
    g_autoptr(Rig) rig = new_rig(__i__, "batch-size=8");
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, NULL, rig->info.size, 1, 1);
    fail_unless(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));
    gst_harness_set_drop_buffers(rig->harness, TRUE);
    for (int i = 0; i < 10; i++) {
        GstBuffer *buffer = NULL;
        fail_unless_equals_int(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), GST_FLOW_OK);
        rig_paint(&rig->info, buffer, 0);
        gst_harness_push(rig->harness, buffer);
    }
    rig_finish(rig);
    fail_unless_equals_int(gst_harness_buffers_received(rig->harness), 10);
    gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, events_keep_their_place_and_eos_drains, 0, N_BACKENDS);
    tcase_add_loop_test(cases, a_drain_query_waits_for_every_frame, 0, N_BACKENDS);
    tcase_add_loop_test(cases, nothing_survives_a_flush, 0, N_BACKENDS);
    tcase_add_loop_test(cases, caps_that_were_in_flight_survive_a_flush, 0, N_BACKENDS);
    tcase_add_loop_test(cases, seeks_while_playing_and_paused, 0, N_BACKENDS);
    tcase_add_loop_test(cases, frames_between_inferences_get_the_last_results, 0, N_BACKENDS);
    tcase_add_test(cases, static_images_carry_nothing_over);
    tcase_add_loop_test(cases, one_frame_gives_one_result_every_time, 0, N_BACKENDS);
    tcase_add_loop_test(cases, a_flow_error_is_reported_once_however_short_the_stream, 0, 2);
    tcase_add_test(cases, no_frame_follows_an_error_downstream);
    tcase_add_loop_test(cases, a_small_pool_upstream_is_enough, 0, N_BACKENDS);
    if (DNN_HAVE_OPENCL) {
        tcase_add_test(cases, frames_overlap_up_to_the_limit);
        tcase_add_test(cases, waits_for_the_device_asleep);
    }
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
