/* The rig's part for tests that need a model which tracks. */
#include "tests/infer/rig.h"
#include "tests/support/hands.h"

static GPtrArray *pull(GstHarness *harness, int n_frames) {
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    for (int i = 0; i < n_frames; i++)
        g_ptr_array_add(frames, gst_harness_pull(harness));
    return frames;
}

GPtrArray *rig_draw_hands(const GstVideoInfo *info, int hands, int n_frames) {
    g_autoptr(GstHarness) source = gst_harness_new_with_padnames("handtestsrc", NULL, "src");
    g_object_set(source->element, "hands", hands, "num-buffers", n_frames, NULL);
    gst_harness_set_sink_caps(source, gst_video_info_to_caps(info));
    gst_harness_play(source);
    return pull(source, n_frames);
}

void rig_push_all(Rig *rig, GPtrArray *frames) {
    for (guint i = 0; i < frames->len; i++)
        gst_harness_push(rig->harness, gst_buffer_ref(frames->pdata[i]));
}

GPtrArray *rig_pull(Rig *rig, int n_frames) {
    return pull(rig->harness, n_frames);
}

void rig_assert_same_hands(GPtrArray *frames, GPtrArray *others, int hands) {
    TestHandErrors errors = {0};
    for (guint i = 0; i < frames->len; i++)
        test_hand_errors_add(&errors, gst_dnn_peek_results(frames->pdata[i]),
                             gst_dnn_peek_results(others->pdata[i]));
    fail_unless_equals_int(errors.n_hands, hands * frames->len);
    fail_unless(errors.wrong_counts == 0 && errors.worst < 0.0005, "%g apart", errors.worst);
}
