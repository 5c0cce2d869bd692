/* What cameras and players do: fields, small pools and loops. */
#include "tests/infer/rig-crops.h"

#define POOL_SIZE 7

static const struct {
    GstVideoFormat format;
    int height;
} layouts[] = {{GST_VIDEO_FORMAT_RGB, 24},
               {GST_VIDEO_FORMAT_NV12, 24},
               {GST_VIDEO_FORMAT_I420, 26},
               {GST_VIDEO_FORMAT_YUY2, 25}};

/* The top field has the colour of frame 1, and the bottom field that of frame 2. */
static GstBuffer *woven_frame(const Rig *rig, GstVideoBufferFlags flags) {
    GstVideoInfo info =
        test_video_info(GST_VIDEO_INFO_FORMAT(&rig->info), rig->info.width, rig->info.height);
    GstBuffer *woven = test_buffer_new(&info, 0, FALSE);
    g_autoptr(GstBuffer) bottom = test_buffer_new(&info, 0, FALSE);
    rig_paint(&info, woven, rig_color_of(1));
    rig_paint(&info, bottom, rig_color_of(2));
    GstMapInfo bytes;
    fail_unless(gst_buffer_map(bottom, &bytes, GST_MAP_READ));
    for (guint p = 0; p < GST_VIDEO_INFO_N_PLANES(&info); p++) {
        for (int row = 1; row < GST_VIDEO_INFO_COMP_HEIGHT(&info, p); row += 2) {
            gsize at = info.offset[p] + (gsize)row * info.stride[p];
            gst_buffer_fill(woven, at, bytes.data + at, info.stride[p]);
        }
    }
    gst_buffer_unmap(bottom, &bytes);
    gst_buffer_add_video_meta_full(woven, 0, GST_VIDEO_INFO_FORMAT(&info), info.width, info.height,
                                   GST_VIDEO_INFO_N_PLANES(&info), info.offset, info.stride);
    GST_BUFFER_FLAG_SET(woven, flags);
    return woven;
}

static void assert_sees(Rig *rig, GstVideoBufferFlags flags, int number) {
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, woven_frame(rig, flags));
    rig_assert_results(buffer, number);
    for (int cell = 0; cell < TINY_GRID * TINY_GRID; cell++)
        assert_near(tiny_color(gst_dnn_peek_results(buffer), cell, 1),
                    rig_color_of(number) >> 8 & 0xFF, 5);
}

GST_START_TEST(of_an_interlaced_frame_the_first_field_is_sampled) {
    size_t n = G_N_ELEMENTS(layouts);
    g_autoptr(Rig) rig = rig_new("dnninfer model=colors.json backend=%s", rig_backends[__i__ / n]);
    GstVideoInfo info = test_video_info(layouts[__i__ % n].format, 32, layouts[__i__ % n].height);
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    rig_set_video(rig, info, NULL);
    assert_sees(rig, GST_VIDEO_BUFFER_FLAG_TFF, 1);
    assert_sees(rig, 0, 2);
    GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_TOP_FIELD_FIRST;
    rig_set_video(rig, info, NULL);
    assert_sees(rig, 0, 1);
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_MIXED;
    GST_VIDEO_INFO_FIELD_ORDER(&info) = GST_VIDEO_FIELD_ORDER_UNKNOWN;
    rig_set_video(rig, info, NULL);
    assert_sees(rig, GST_VIDEO_BUFFER_FLAG_INTERLACED, 2);
    g_autoptr(GstBuffer) whole = gst_harness_push_and_pull(rig->harness, woven_frame(rig, 0));
    assert_near(tiny_color(gst_dnn_peek_results(whole), 5, 1), (101 + 202) / 2.0, 20);
}
GST_END_TEST

GST_START_TEST(a_field_gives_boxes_where_the_frame_has_them) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=spots.json backend=cpu");
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGB, 64, 64);
    info.interlace_mode = GST_VIDEO_INTERLACE_MODE_INTERLEAVED;
    rig_set_video(rig, info, NULL);
    GstBuffer *frame = rig_patched_frame(rig, &(RigPatch){NULL, 0, {16, 32, 16, 16}, RED}, 1, TRUE);
    GST_BUFFER_FLAG_SET(frame, __i__ ? GST_VIDEO_BUFFER_FLAG_TFF : 0);
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, frame);
    rig_assert_mirrored(buffer, 1);
    assert_near(rig_object(buffer, 0)->box.y0, 32, 0.01);
    fail_unless(rig_object(buffer, 0)->confidence > 0.98);
}
GST_END_TEST

static guint ask_how_many_are_held(Rig *rig, GstCaps *caps) {
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    guint least = 0;
    fail_unless(gst_pad_peer_query(rig->harness->srcpad, query));
    gst_query_parse_nth_allocation_pool(query, 0, NULL, NULL, &least, NULL);
    return least;
}

/* The device stands still, and a camera that finds its pool empty would lose the frame. */
GST_START_TEST(no_more_of_a_cameras_buffers_are_held_than_announced) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=colors.json backend=opencl");
    gst_harness_set_live(rig->harness, TRUE);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&rig->info);
    guint announced = ask_how_many_are_held(rig, caps);
    fail_unless(announced < POOL_SIZE);
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, rig->info.size, announced, announced);
    fail_unless(gst_buffer_pool_set_config(pool, config) && gst_buffer_pool_set_active(pool, TRUE));

    test_cl.launch_delay = 300000;
    rig_pass(rig, 0, 1);
    test_cl.launch_delay = 0;
    test_cl.launches_wait = TRUE;
    for (int i = 1; i <= 2 * POOL_SIZE; i++) {
        GstBuffer *buffer = NULL;
        GstBufferPoolAcquireParams at_once = {.flags = GST_BUFFER_POOL_ACQUIRE_FLAG_DONTWAIT};
        fail_unless_equals_int(gst_buffer_pool_acquire_buffer(pool, &buffer, &at_once),
                               GST_FLOW_OK);
        rig_paint(&rig->info, buffer, rig_color_of(i));
        GST_BUFFER_PTS(buffer) = i * FRAME_DURATION;
        gst_harness_push(rig->harness, buffer);
    }
    test_cl.launches_wait = FALSE;
    rig_expect(rig, 1, 2 * POOL_SIZE);
    gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST

static guint count_boxes(Rig *rig, int number, guint32 color) {
    GstBuffer *frame = rig_patched_frame(rig, &(RigPatch){NULL, 0, {0, 0, 8, 6}, color}, 1, TRUE);
    GST_BUFFER_PTS(frame) = number * FRAME_DURATION;
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, frame);
    return gst_dnn_peek_results(buffer)->objects->len;
}

/* By a segment seek, and by timestamps that just start again. */
GST_START_TEST(a_loop_carries_no_box_from_the_last_lap) {
    g_autoptr(Rig) rig = rig_new("dnninfer model=spots.json backend=cpu inference-interval=7 %s",
                                 __i__ ? "" : "! dnntrack coast=1");
    for (int i = 0; i < 9; i++)
        fail_unless_equals_int(count_boxes(rig, i, RED), 1);
    GstSegment segment;
    gst_segment_init(&segment, GST_FORMAT_TIME);
    segment.base = 9 * FRAME_DURATION;
    if (!__i__)
        gst_harness_push_event(rig->harness, gst_event_new_segment(&segment));
    for (int i = 0; i < 9; i++)
        fail_unless_equals_int(count_boxes(rig, i, 0), 0);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, of_an_interlaced_frame_the_first_field_is_sampled, 0,
                        N_BACKENDS * G_N_ELEMENTS(layouts));
    tcase_add_loop_test(cases, a_field_gives_boxes_where_the_frame_has_them, 0, 2);
    tcase_add_loop_test(cases, a_loop_carries_no_box_from_the_last_lap, 0, 2);
    if (DNN_HAVE_OPENCL)
        tcase_add_test(cases, no_more_of_a_cameras_buffers_are_held_than_announced);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
