/* Elements that share a model-instance-id. */
#include "tests/infer/rig.h"

#define N_HAND_FRAMES 4

static Rig *join(int backend, const char *properties) {
    return rig_new("dnninfer model=colors.json model-instance-id=shared backend=%s %s",
                   rig_backends[backend], properties);
}

typedef struct {
    Rig *rig;
    int first, count;
    GThread *thread;
} Stream;

static gpointer play_stream(gpointer data) {
    Stream *stream = data;
    rig_push(stream->rig, stream->first, stream->count);
    rig_finish(stream->rig);
    fail_unless_equals_int(gst_harness_buffers_in_queue(stream->rig->harness), stream->count);
    rig_expect(stream->rig, stream->first, stream->count);
    rig_free(stream->rig);
    return NULL;
}

GST_START_TEST(streams_of_any_length_size_and_format_get_their_own_results) {
    Stream streams[] = {
        {.first = 0, .count = 1}, {.first = 10, .count = 7}, {.first = 20, .count = 50}};
    for (int i = 0; i < 3; i++) {
        streams[i].rig = join(__i__, "batch-size=4");
        rig_set_video(streams[i].rig, test_video_info(test_format(4 * i), 40 + 30 * i, 50), NULL);
    }
    for (int i = 0; i < 3; i++)
        streams[i].thread = g_thread_new("stream", play_stream, &streams[i]);
    for (int i = 0; i < 3; i++)
        g_thread_join(streams[i].thread);
}
GST_END_TEST

static gpointer come_and_go(gpointer backend) {
    for (int i = 0; i < 20; i++) {
        g_autoptr(Rig) rig = join(GPOINTER_TO_INT(backend), "batch-size=4");
        rig_pass(rig, 100 + i, 2);
        rig_push(rig, 0, 3); /* it leaves with these in flight */
    }
    return NULL;
}

GST_START_TEST(streams_join_stall_and_leave) {
    Rig *stalled = join(__i__, "batch-size=4");
    g_autoptr(Rig) steady = join(__i__, "batch-size=4");
    rig_pass(stalled, 0, 1);
    GThread *visitor = g_thread_new("visitor", come_and_go, GINT_TO_POINTER(__i__));
    for (int i = 0; i < 100; i++)
        rig_pass(steady, i, 1);
    rig_free(stalled);
    rig_pass(steady, 100, 100);
    g_thread_join(visitor);
}
GST_END_TEST

static GstPadProbeReturn block(G_GNUC_UNUSED GstPad *pad, G_GNUC_UNUSED GstPadProbeInfo *info,
                               G_GNUC_UNUSED gpointer data) {
    return GST_PAD_PROBE_OK;
}

GST_START_TEST(a_blocked_sink_holds_up_no_other_stream) {
    g_autoptr(Rig) blocked = join(__i__, "");
    g_autoptr(Rig) other = join(__i__, "");
    GstPad *pad = blocked->harness->sinkpad;
    gulong probe = gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BLOCK | GST_PAD_PROBE_TYPE_BUFFER,
                                     block, NULL, NULL);
    rig_push(blocked, 0, 4);
    rig_pass(other, 10, 20);
    gst_pad_remove_probe(pad, probe);
    rig_expect(blocked, 0, 4);
}
GST_END_TEST

static double mean_batch(const Rig *rig) {
    g_autoptr(GstStructure) stats = NULL;
    double size = 0;
    g_object_get(rig->infer, "stats", &stats, NULL);
    fail_unless(gst_structure_get_double(stats, "batch-size", &size));
    return size;
}

/* Ten streams queue a frame each while the device stands still. They differ in all that must not
 * keep them apart: who names the model and the batch size, and the memory. */
GST_START_TEST(frames_of_different_streams_are_batched_on_one_copy_of_the_model) {
    g_autoptr(GPtrArray) rigs = g_ptr_array_new_with_free_func((GDestroyNotify)rig_free);
    g_ptr_array_add(rigs, join(1, "batch-size=4"));
    long references = test_cl.references;
    for (int i = 1; i < 10; i++)
        g_ptr_array_add(rigs,
                        rig_new("%s dnninfer model-instance-id=shared", i % 2 ? "clupload !" : ""));
    fail_unless_equals_int(test_cl.references, references);

    test_cl.launches_wait = TRUE;
    for (int i = 0; i < 10; i++)
        rig_push(rigs->pdata[i], i, 1);
    test_cl.launches_wait = FALSE;
    int in_full_batches = 0;
    for (int i = 0; i < 10; i++) {
        rig_expect(rigs->pdata[i], i, 1);
        fail_unless(mean_batch(rigs->pdata[i]) <= 4);
        in_full_batches += mean_batch(rigs->pdata[i]) == 4;
    }
    fail_unless(in_full_batches >= 4);
}
GST_END_TEST

GST_START_TEST(an_element_may_start_before_the_one_that_names_the_model) {
    g_autoptr(GstElement) owner =
        gst_parse_launch("dnninfer model=colors.json model-instance-id=shared", NULL);
    gst_object_ref_sink(owner);
    gst_util_set_object_arg(G_OBJECT(owner), "backend", rig_backends[__i__]);
    g_autoptr(Rig) joiner = rig_new("dnninfer model-instance-id=shared");
    rig_pass(joiner, 0, 2);
    fail_unless_equals_string(rig_text(joiner, "backend"), rig_backends[__i__]);
}
GST_END_TEST

GST_START_TEST(each_stream_keeps_its_own_threshold) {
    const char *common = "dnninfer model=spots.json model-instance-id=shared backend=";
    g_autoptr(Rig) strict = rig_new("%s%s threshold=0.99", common, rig_backends[__i__]);
    g_autoptr(Rig) lenient = rig_new("%s%s threshold=0.5", common, rig_backends[__i__]);
    test_cl.launches_wait = TRUE;
    for (int i = 0; i < 8; i++)
        gst_harness_push((i % 2 ? strict : lenient)->harness, rig_plain_frame(strict, 0xC00000));
    test_cl.launches_wait = FALSE;
    for (int i = 0; i < 8; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_pull((i % 2 ? strict : lenient)->harness);
        fail_unless_equals_int(gst_dnn_peek_results(buffer)->objects->len,
                               i % 2 ? 0 : TINY_GRID * TINY_GRID);
    }
}
GST_END_TEST

/* The second pass comes after a flush, so it also shows that no tracked region survives one. */
GST_START_TEST(tracked_hands_are_the_same_together_as_alone) {
    Rig *rigs[3];
    GPtrArray *frames[3];
    GPtrArray *alone[3];
    for (int i = 0; i < 3; i++) {
        rigs[i] = rig_new("dnninfer model=hand-lite.json model-instance-id=hands batch-size=4 "
                          "precision=fp32 backend=%s",
                          rig_backends[__i__]);
        rig_set_video(rigs[i], test_video_info(test_format(2 * i), 400 + 40 * i, 300), NULL);
        frames[i] = rig_draw_hands(&rigs[i]->info, 1 + i % 2, N_HAND_FRAMES);
        rig_push_all(rigs[i], frames[i]);
        alone[i] = rig_pull(rigs[i], N_HAND_FRAMES);
        rig_flush(rigs[i]);
    }
    for (int i = 0; i < 3; i++)
        rig_push_all(rigs[i], frames[i]);
    for (int i = 0; i < 3; i++) {
        g_autoptr(GPtrArray) together = rig_pull(rigs[i], N_HAND_FRAMES);
        rig_assert_same_hands(together, alone[i], 1 + i % 2);
        g_ptr_array_unref(alone[i]);
        g_ptr_array_unref(frames[i]);
        rig_free(rigs[i]);
    }
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, streams_of_any_length_size_and_format_get_their_own_results, 0,
                        N_BACKENDS);
    tcase_add_loop_test(cases, streams_join_stall_and_leave, 0, N_BACKENDS);
    tcase_add_loop_test(cases, a_blocked_sink_holds_up_no_other_stream, 0, N_BACKENDS);
    tcase_add_loop_test(cases, an_element_may_start_before_the_one_that_names_the_model, 0,
                        N_BACKENDS);
    tcase_add_loop_test(cases, each_stream_keeps_its_own_threshold, 0, N_BACKENDS);
    if (DNN_HAVE_OPENCL)
        tcase_add_test(cases, frames_of_different_streams_are_batched_on_one_copy_of_the_model);
    tcase_add_loop_test(rig_hand_cases(), tracked_hands_are_the_same_together_as_alone, 0,
                        N_BACKENDS);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
