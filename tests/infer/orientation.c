/* Frames that are stored turned or mirrored. videoflip, which is not ours, does the turning. */
#include "tests/infer/rig-crops.h"
#include "tests/support/hands.h"

#define WIDTH 64
#define HEIGHT 48
#define N_ORIENTATIONS 8

static const struct {
    const char *tag;
    const char *direction; /* that makes the stored frame upright */
    const char *storing;   /* and the other way */
} orientations[N_ORIENTATIONS] = {
    {"rotate-0", "identity", "identity"}, {"rotate-90", "90r", "90l"},
    {"rotate-180", "180", "180"},         {"rotate-270", "90l", "90r"},
    {"flip-rotate-0", "horiz", "horiz"},  {"flip-rotate-90", "ur-ll", "ur-ll"},
    {"flip-rotate-180", "vert", "vert"},  {"flip-rotate-270", "ul-lr", "ul-lr"},
};

/* Each fills one of the tiny models' cells, and no turn leaves both in place. */
static const RigPatch spots[] = {{NULL, 0, {16, 0, 16, 12}, RED},
                                 {NULL, 0, {48, 24, 16, 12}, GREEN}};

static Rig *rig_for(const char *format, ...) G_GNUC_PRINTF(1, 2);
static Rig *rig_for(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *description = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    Rig *rig = rig_start(description);
    rig_set_video(rig, test_video_info(GST_VIDEO_FORMAT_RGB, WIDTH, HEIGHT), NULL);
    return rig;
}

/* Upright frames go in, and the elements get them stored so and tagged. */
static Rig *rig_with_tag(int index, const char *elements) {
    return rig_for("videoflip video-direction=%s ! taginject tags=image-orientation=%s ! %s",
                   orientations[index].storing, orientations[index].tag, elements);
}

static GstBuffer *pass_spots(Rig *rig) {
    return gst_harness_push_and_pull(rig->harness,
                                     rig_patched_frame(rig, spots, G_N_ELEMENTS(spots), TRUE));
}

static void send_tags(Rig *rig, GstTagScope scope, const char *name, const char *value) {
    GstTagList *tags = gst_tag_list_new(name, value, NULL);
    gst_tag_list_set_scope(tags, scope);
    fail_unless(gst_harness_push_event(rig->harness, gst_event_new_tag(tags)));
}

static guint32 color_at(GstBuffer *buffer, int x, int y) {
    guint8 bytes[3];
    gst_buffer_extract(buffer, 3 * ((gsize)y * gst_dnn_peek_results(buffer)->width + x), bytes, 3);
    return GST_READ_UINT24_BE(bytes);
}

/* The network's own output shows which way up it saw the frame. */
static void assert_seen_upright(GstBuffer *buffer) {
    const float *cells =
        g_bytes_get_data(dnn_results_tensor(gst_dnn_peek_results(buffer), 0)->values, NULL);
    fail_unless(cells[3 * 1] > 3.9 && cells[3 * (2 * TINY_GRID + 3) + 1] > 3.9,
                "it saw the frame turned");
}

GST_START_TEST(boxes_are_found_upright_and_lie_on_the_stored_pixels) {
    g_autofree char *infer =
        g_strdup_printf("dnninfer model=spots.json attach-tensors=true backend=%s",
                        rig_backends[__i__ / N_ORIENTATIONS]);
    g_autoptr(Rig) rig = rig_with_tag(__i__ % N_ORIENTATIONS, infer);
    g_autoptr(GstBuffer) buffer = pass_spots(rig);
    assert_seen_upright(buffer);
    rig_assert_mirrored(buffer, 2);
    for (guint i = 0; i < 2; i++) {
        const DnnObject *object = rig_object(buffer, i);
        DnnPixelBox box = dnn_box_round(object->box);
        guint32 color = g_str_equal(object->label, "red") ? RED : GREEN;
        fail_unless_equals_int(box.width * box.height, 16 * 12);
        fail_unless(color_at(buffer, box.x, box.y) == color &&
                    color_at(buffer, box.x + box.width - 1, box.y + box.height - 1) == color);
    }
}
GST_END_TEST

/* The pixels on which the mask of a green corner is wrong. The mask is coarse, so some are. */
static int count_wrong_pixels(int tag) {
    g_autoptr(Rig) rig = rig_with_tag(tag, "dnninfer model=areas.json backend=cpu");
    const RigPatch corner[] = {{NULL, 0, {0, 0, 48, 12}, GREEN}, {NULL, 0, {0, 0, 16, 24}, GREEN}};
    g_autoptr(GstBuffer) buffer =
        gst_harness_push_and_pull(rig->harness, rig_patched_frame(rig, corner, 2, TRUE));
    const DnnObject *object = rig_object(buffer, 0);
    DnnPixelBox box = dnn_box_round(object->box);
    fail_unless_equals_int(box.width * box.height, 48 * 24);
    g_autofree guint8 *mask = dnn_object_render_mask(object);
    int n_wrong = 0;
    for (int i = 0; i < box.width * box.height; i++)
        n_wrong +=
            !mask[i] == (color_at(buffer, box.x + i % box.width, box.y + i / box.width) == GREEN);
    return n_wrong;
}

GST_START_TEST(masks_lie_on_the_stored_pixels) {
    rig_write_crop_models();
    int upright = count_wrong_pixels(0);
    fail_unless(upright < 48 * 24 / 4);
    fail_unless_equals_int(count_wrong_pixels(__i__), upright);
}
GST_END_TEST

/* The second element has no tag to go by, and follows the first. */
GST_START_TEST(the_property_turns_frames_and_later_crops) {
    g_autoptr(Rig) rig = rig_for("videoflip video-direction=%s ! dnninfer model=spots.json "
                                 "backend=cpu classes=red video-direction=%s ! "
                                 "dnninfer model=spots.json backend=cpu inference-region=roi-list",
                                 orientations[__i__].storing, orientations[__i__].direction);
    const RigPatch patches[] = {spots[0], {NULL, 0, {20, 0, 4, 3}, 0xFF00FF}};
    g_autoptr(GstBuffer) buffer =
        gst_harness_push_and_pull(rig->harness, rig_patched_frame(rig, patches, 2, TRUE));
    const DnnResults *results = gst_dnn_peek_results(buffer);
    int n_blue = 0;
    for (guint i = 0; i < results->objects->len; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        DnnPixelBox box = dnn_box_round(object->box);
        if (g_str_equal(object->label, "blue"))
            n_blue += color_at(buffer, box.x, box.y) == 0xFF00FF && object->parent_id == 1;
    }
    fail_unless_equals_int(n_blue, 1);
}
GST_END_TEST

#define WATCH "dnninfer model=spots.json attach-tensors=true backend=cpu"

GST_START_TEST(a_frame_that_upstream_has_turned_is_not_turned_again) {
    static const char *const routes[] = {
        "videoflip video-direction=auto ! " WATCH,
        "videoflip video-direction=auto ! queue ! videoconvert ! " WATCH,
        "outside. bin.( videoflip name=outside method=automatic ! queue name=inside ) inside. "
        "! " WATCH,
        "videoflip method=clockwise ! " WATCH,
        "videoflip method=rotate-180 ! " WATCH,
        "videoflip method=vertical-flip ! videoflip method=clockwise ! videoflip "
        "method=vertical-flip ! " WATCH,
        "videoflip ! " WATCH,
        "dnninfer model=spots.json threshold=1 backend=cpu ! " WATCH,
    };
    g_autoptr(Rig) rig = rig_with_tag(1, routes[__i__]);
    g_autoptr(GstBuffer) buffer = pass_spots(rig);
    assert_seen_upright(buffer);
}
GST_END_TEST

static gboolean is_turned(Rig *rig) {
    g_autoptr(GstBuffer) buffer = pass_spots(rig);
    return gst_dnn_peek_results(buffer)->orientation != DNN_UPRIGHT;
}

GST_START_TEST(a_tag_holds_until_another_or_a_new_stream) {
    g_autoptr(Rig) rig = rig_for(WATCH " inference-interval=100");
    fail_if(is_turned(rig));
    send_tags(rig, GST_TAG_SCOPE_GLOBAL, GST_TAG_IMAGE_ORIENTATION, "rotate-90");
    fail_unless(is_turned(rig));
    send_tags(rig, GST_TAG_SCOPE_GLOBAL, GST_TAG_TITLE, "other");
    rig_flush(rig);
    fail_unless(is_turned(rig));
    send_tags(rig, GST_TAG_SCOPE_STREAM, GST_TAG_IMAGE_ORIENTATION, "rotate-0");
    send_tags(rig, GST_TAG_SCOPE_GLOBAL, GST_TAG_IMAGE_ORIENTATION, "rotate-180");
    fail_if(is_turned(rig));
    send_tags(rig, GST_TAG_SCOPE_STREAM, GST_TAG_IMAGE_ORIENTATION, "rotate-270");
    gst_util_set_object_arg(G_OBJECT(rig->infer), "video-direction", "identity");
    fail_if(is_turned(rig));
    gst_util_set_object_arg(G_OBJECT(rig->infer), "video-direction", "auto");
    fail_unless(is_turned(rig));
    gst_harness_push_event(rig->harness, gst_event_new_stream_start("next"));
    fail_if(is_turned(rig));
}
GST_END_TEST

/* A player that honours the tag shows what it would for an upright video, labels and all. */
GST_START_TEST(the_drawing_is_upright_for_a_player) {
    g_autoptr(Rig) upright = rig_for("dnninfer model=spots.json backend=cpu ! dnnoverlay");
    g_autoptr(Rig) played = rig_with_tag(
        __i__,
        "dnninfer model=spots.json backend=cpu ! dnnoverlay ! videoflip video-direction=auto");
    g_autoptr(GstBuffer) expected = pass_spots(upright);
    g_autoptr(GstBuffer) found = pass_spots(played);
    GstMapInfo bytes;
    fail_unless(gst_buffer_map(expected, &bytes, GST_MAP_READ));
    fail_unless_equals_int(gst_buffer_memcmp(found, 0, bytes.data, bytes.size), 0);
    gst_buffer_unmap(expected, &bytes);
}
GST_END_TEST

/* The spot's middle is above the zone's edge, and its upright bottom below. */
GST_START_TEST(a_zones_bottom_anchor_is_the_upright_one) {
    rig_write_quoted("floor.json", "{'version': 1, 'zones': [{'name': 'floor', 'anchor': 'bottom', "
                                   "'polygon': [[0.2, 0], [0.3, 0], [0.3, 1], [0.2, 1]]}]}");
    g_autofree char *path = tiny_path("floor.json");
    g_autofree char *elements = g_strdup_printf(
        "dnninfer model=spots.json backend=cpu classes=red ! dnnzones config=%s", path);
    g_autoptr(Rig) rig = rig_with_tag(1, elements);
    g_autoptr(GstBuffer) buffer = pass_spots(rig);
    fail_unless(rig_object(buffer, 0)->zones);
}
GST_END_TEST

/* Over several frames, so that regions are carried from one to the next. */
GST_START_TEST(hands_are_tracked_as_in_the_upright_video) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGB, 320, 240);
    info.fps_n = 30;
    info.par_n = 9;
    info.par_d = 8;
    g_autoptr(GPtrArray) frames = rig_draw_hands(&info, 2, 4);
    GPtrArray *found[2] = {0};
    for (int is_stored = 0; is_stored < 2; is_stored++) {
        g_autoptr(Rig) rig =
            rig_with_tag(is_stored ? __i__ : 0, "dnninfer model=hand-lite.json backend=cpu");
        rig_set_video(rig, info, NULL);
        rig_push_all(rig, frames);
        found[is_stored] = rig_pull(rig, (int)frames->len);
    }
    TestHandErrors errors = {0};
    for (guint i = 0; i < frames->len; i++) {
        g_autoptr(DnnResults) results = dnn_results_copy(gst_dnn_peek_results(found[1]->pdata[i]));
        dnn_results_turn(results, results->orientation);
        test_hand_errors_add(&errors, results, gst_dnn_peek_results(found[0]->pdata[i]));
    }
    fail_unless(errors.n_hands == 8 && !errors.wrong_counts && !errors.wrong_sides &&
                    errors.worst < 0.001,
                "%g apart", errors.worst);
    g_ptr_array_unref(found[0]);
    g_ptr_array_unref(found[1]);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, boxes_are_found_upright_and_lie_on_the_stored_pixels, 0,
                        N_BACKENDS * N_ORIENTATIONS);
    tcase_add_loop_test(cases, masks_lie_on_the_stored_pixels, 0, N_ORIENTATIONS);
    tcase_add_loop_test(cases, the_property_turns_frames_and_later_crops, 0, N_ORIENTATIONS);
    tcase_add_loop_test(cases, a_frame_that_upstream_has_turned_is_not_turned_again, 0, 8);
    tcase_add_test(cases, a_tag_holds_until_another_or_a_new_stream);
    tcase_add_loop_test(cases, the_drawing_is_upright_for_a_player, 1, N_ORIENTATIONS);
    tcase_add_test(cases, a_zones_bottom_anchor_is_the_upright_one);
    tcase_add_loop_test(rig_hand_cases(), hands_are_tracked_as_in_the_upright_video, 1,
                        N_ORIENTATIONS);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
