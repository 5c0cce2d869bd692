#include "src/tracking/tracker.h"

#include <math.h>

#include "tests/support/results.h"

#define FRAME (DNN_SECOND / 25)
#define SIZE 50

/* Objects are added to `next`; step() tracks them and leaves them in `last`. */
typedef struct {
    DnnTracker *tracker;
    DnnTrackerOptions options;
    DnnResults *next, *last;
    int frame;
} Scene;

static void step(Scene *scene) {
    dnn_tracker_update(scene->tracker, &scene->options, scene->next, scene->frame++ * FRAME);
    g_clear_pointer(&scene->last, dnn_results_free);
    scene->last = scene->next;
    scene->next = dnn_results_new(scene->last->width, scene->last->height, 1, 1);
}

static void set_up(Scene *scene, G_GNUC_UNUSED gconstpointer data) {
    *scene =
        (Scene){dnn_tracker_new(), dnn_tracker_defaults, dnn_results_new(1000, 600, 1, 1), NULL, 0};
    step(scene);
}

static void tear_down(Scene *scene, G_GNUC_UNUSED gconstpointer data) {
    dnn_tracker_free(scene->tracker);
    dnn_results_free(scene->next);
    dnn_results_free(scene->last);
}

static DnnObject *put(Scene *scene, const char *label, double x, double y, float confidence) {
    DnnObject *object =
        test_object_new(label, (DnnBox){(float)x, (float)y, (float)x + SIZE, (float)y + SIZE});
    object->confidence = confidence;
    dnn_results_add(scene->next, object);
    return object;
}

/* The id that a lone person gets. */
static int see(Scene *scene, double x, float confidence) {
    const DnnObject *object = put(scene, "person", x, 100, confidence);
    step(scene);
    return object->track_id;
}

static void wait_frames(Scene *scene, int count) {
    for (int i = 0; i < count; i++)
        step(scene);
}

#define TEST(name) static void name(Scene *scene, G_GNUC_UNUSED gconstpointer data)

TEST(doubtful_detections_wait_for_their_id) {
    for (int i = 1; i <= 6; i++)
        g_assert_cmpint(see(scene, 100, 0.6F), ==, i >= scene->options.min_hits);
    g_assert_cmpint(see(scene, 800, 0.95F), ==, 2);
    /* A flicker twice a second never adds up. */
    for (int i = 0; i < 10; i++) {
        g_assert_cmpint(see(scene, 400, 0.6F), ==, 0);
        wait_frames(scene, 12);
    }
    dnn_tracker_reset(scene->tracker);
    g_assert_cmpint(see(scene, 400, 0.6F), ==, 3);
}

TEST(weak_detections_continue_tracks_but_start_none) {
    for (int i = 0; i < 60; i++) {
        const DnnObject *fading = put(scene, "person", 100 + 4 * i, 100, i < 10 ? 0.95F : 0.15F);
        const DnnObject *noise = put(scene, "person", 100, 400, 0.15F);
        step(scene);
        g_assert_cmpint(fading->track_id, ==, 1);
        g_assert_cmpint(noise->track_id, ==, 0);
    }
}

TEST(a_strong_detection_goes_before_a_weak_one) {
    see(scene, 100, 0.95F);
    const DnnObject *weak = put(scene, "person", 100, 100, 0.2F);
    g_assert_cmpint(see(scene, 110, 0.8F), ==, 1);
    g_assert_cmpint(weak->track_id, ==, 0);
}

/* Taking the best pair first would give the first object the second track. */
TEST(assignment_serves_all_tracks) {
    for (int i = 0; i < 2; i++) {
        const DnnObject *first = put(scene, "person", 100 + 14 * i, 100, 0.95F);
        const DnnObject *second = put(scene, "person", 124 + 14 * i, 100, 0.95F);
        step(scene);
        g_assert_true(first->track_id == 1 && second->track_id == 2);
    }
}

TEST(two_that_pass_each_other_keep_their_ids) {
    for (int i = 0; i < 100; i++) {
        const DnnObject *front = put(scene, "person", 100 + 5 * i, 100, 0.95F);
        gboolean hidden = ABS(i - 50) < 6;
        const DnnObject *behind = hidden ? NULL : put(scene, "person", 600 - 5 * i, 105, 0.95F);
        step(scene);
        g_assert_cmpint(front->track_id, ==, 1);
        g_assert_true(hidden || behind->track_id == 2);
    }
}

TEST(a_hidden_object_returns_within_max_age_only) {
    for (int i = 0; i < 20; i++)
        see(scene, 8 * scene->frame, 0.95F);
    wait_frames(scene, 24);
    g_assert_cmpuint(scene->last->objects->len, ==, 0);
    g_assert_cmpint(see(scene, 8 * scene->frame, 0.95F), ==, 1);
    wait_frames(scene, 25);
    g_assert_cmpint(see(scene, 8 * scene->frame, 0.95F), ==, 2);
}

TEST(a_waving_hand_keeps_its_id_and_its_box) {
    for (int i = 0; i < 200; i++) {
        double x = 400 + SIZE * sin(2 * G_PI * 3 * i / 25);
        g_assert_cmpint(see(scene, x, 0.95F), ==, 1);
        g_assert_cmpfloat_with_epsilon(dnn_results_object(scene->last, 0)->box.x0, x, 0.101 * SIZE);
    }
}

TEST(a_small_fast_object_is_followed) {
    for (int i = 0; i < 15; i++)
        g_assert_cmpint(see(scene, 1.1 * SIZE * i, 0.95F), ==, 1);
}

TEST(smoothing_lowers_jitter_unless_there_are_keypoints) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(DnnSkeleton) skeleton = dnn_skeleton_new(1, 0);
    double raw = 0;
    double smooth = 0;
    for (int i = 0; i < 200; i++) {
        float x = (float)(3 * i + g_rand_double_range(random, 0, 6));
        const DnnObject *plain = put(scene, "person", x, 100, 0.95F);
        DnnObject *hand = put(scene, "hand", x, 400, 0.95F);
        dnn_object_set_skeleton(hand, skeleton);
        step(scene);
        g_assert_cmpfloat(hand->box.x0, ==, x);
        raw += fabs(x - (3.0 * i + 3));
        smooth += fabs(plain->box.x0 - (3.0 * i + 3));
    }
    g_assert_cmpfloat(smooth, <, 0.6 * raw);
}

TEST(a_wavering_class_is_one_object) {
    for (int i = 0; i < 20; i++) {
        const DnnObject *best = put(scene, i % 2 ? "truck" : "car", 100 + 2 * i, 100, 0.95F);
        const DnnObject *twin = put(scene, "boat", 103 + 2 * i, 103, 0.5F);
        step(scene);
        g_assert_cmpint(best->track_id + twin->track_id, ==, 1);
    }
    scene->options.match_classes = true;
    const DnnObject *dog = put(scene, "dog", 140, 100, 0.95F);
    step(scene);
    g_assert_cmpint(dog->track_id, ==, 2);
}

static DnnObject *put_hand(Scene *scene, double x) {
    g_autoptr(DnnSkeleton) skeleton = dnn_skeleton_new(1, 0);
    DnnObject *hand = put(scene, "hand", x, 100, 0.95F);
    dnn_object_set_skeleton(hand, skeleton);
    hand->keypoints[0] = (DnnKeypoint){(float)x + 10, 120, 0, 1};
    test_object_mask_left_half(hand);
    return hand;
}

TEST(copies_on_skipped_frames_move_whole) {
    for (int i = 0; i < 50; i++) {
        DnnObject *hand = put_hand(scene, 6 * (i - i % 5));
        hand->predicted = i % 5 != 0;
        float mask_offset = hand->mask_area.x0 - hand->box.x0;
        step(scene);
        g_assert_true(hand->track_id == 1 && hand->predicted == (i % 5 != 0));
        if (i < 10)
            continue;
        g_assert_cmpfloat_with_epsilon(hand->box.x0, 6 * i, 1);
        g_assert_cmpfloat_with_epsilon(hand->keypoints[0].x, 6 * i + 10, 1);
        g_assert_cmpfloat_with_epsilon(hand->mask_area.x0, 6 * i + mask_offset, 1);
    }
}

TEST(skipped_frames_confirm_only_what_was_seen_twice) {
    for (int i = 0; i < 8; i++) {
        DnnObject *twice = put(scene, "person", 100, 100, 0.6F);
        DnnObject *once = put(scene, "person", 500, 100, 0.6F);
        twice->predicted = i % 2;
        once->predicted = i > 0;
        step(scene);
        g_assert_cmpint(twice->track_id, ==, i + 1 >= scene->options.min_hits);
        g_assert_cmpint(once->track_id, ==, 0);
    }
}

TEST(skipped_frames_keep_a_track_alive) {
    see(scene, 100, 0.95F);
    for (int i = 0; i < 100; i++) {
        put(scene, "person", 100, 100, 0.95F)->predicted = TRUE;
        step(scene);
    }
    g_assert_cmpint(see(scene, 100, 0.95F), ==, 1);
}

TEST(a_prediction_that_leaves_the_frame_takes_its_children) {
    for (int i = 0; i < 25; i++) {
        double x = 750 + 20 * MIN(i, 9);
        DnnObject *person = put(scene, "person", x, 100, 0.95F);
        DnnObject *face = put(scene, "face", x - 20, 100, 0.95F);
        face->parent_id = person->id;
        person->predicted = face->predicted = i > 9;
        step(scene);
        g_assert_cmpuint(scene->last->objects->len, ==, i < 13 ? 2 : 0);
    }
}

TEST(children_stay_with_their_parents) {
    for (int i = 0; i < 10; i++) {
        /* Both faces are in one place, and come in either order. */
        const DnnObject *people[] = {put(scene, "person", 100, 100, 0.95F),
                                     put(scene, "person", 140, 100, 0.95F)};
        DnnObject *faces[2];
        for (int k = 0; k < 2; k++) {
            int owner = (i + k) % 2;
            faces[owner] = put(scene, "face", 120, 100, 0.95F);
            faces[owner]->parent_id = people[owner]->id;
        }
        step(scene);
        for (int k = 0; k < 2; k++)
            g_assert_true(people[k]->track_id == k + 1 && faces[k]->track_id == k + 3 &&
                          faces[k]->parent_id == people[k]->id);
    }
}

TEST(coasting_stands_in_for_a_stated_time) {
    scene->options.coast = 5 * FRAME;
    for (int i = 0; i < 30; i++) {
        if (i >= 20) {
            put(scene, "dog", 800, 400, 0.95F);
        } else {
            int parent_id = put(scene, "person", 5 * i, 100, 0.95F)->id;
            put_hand(scene, 5 * i + 20)->parent_id = parent_id;
        }
        step(scene);
        g_assert_cmpuint(scene->last->objects->len, ==, i < 20 ? 2 : i < 25 ? 3 : 1);
        if (i < 20 || i >= 25)
            continue;
        const DnnObject *person = dnn_results_object(scene->last, 1);
        const DnnObject *hand = dnn_results_object(scene->last, 2);
        g_assert_true(person->predicted && person->track_id == 1 && person->id == 2);
        g_assert_true(hand->predicted && hand->track_id == 2 && hand->parent_id == 2);
        g_assert_cmpfloat_with_epsilon(hand->keypoints[0].x, 5 * i + 30, 1);
    }
}

TEST(tracks_follow_the_frames_size) {
    for (int i = 0; i < 40; i++) {
        float scale = i / 5 % 2 ? 0.3F : 1;
        DnnObject *object = put(scene, "person", 500 + 6 * i, 300, 0.95F);
        dnn_object_transform(object, scale, scale, 0, 0);
        scene->next->width = (int)(1000 * scale);
        scene->next->height = (int)(600 * scale);
        step(scene);
        g_assert_cmpint(object->track_id, ==, 1);
        g_assert_cmpfloat_with_epsilon(object->box.x0 / scale, 500 + 6 * i, 2);
        scene->next->width = 1000;
        scene->next->height = 600;
    }
}

TEST(a_thousand_objects_keep_their_ids) {
    scene->next->width = scene->next->height = 4000;
    for (int frame = 0; frame < 10; frame++) {
        for (int i = 0; i < 1000; i++) {
            int row = i / 40;
            put(scene, "person", i % 40 * 70 + 8 * frame, row * 70, 0.95F);
        }
        step(scene);
        for (int i = 0; i < 1000; i++)
            g_assert_cmpint(dnn_results_object(scene->last, i)->track_id, ==, i + 1);
    }
}

/* Heaps, empty boxes, cycles of parents and jumps in time. */
TEST(nonsense_gives_finite_boxes_and_unique_ids) {
    g_autoptr(GRand) random = g_rand_new_with_seed(3);
    scene->options.coast = DNN_SECOND;
    for (int frame = 0; frame < 300; frame++) {
        for (int i = g_rand_int_range(random, 0, 30); i > 0; i--) {
            DnnObject *object =
                put(scene, i % 2 ? "a" : "b", g_rand_int_range(random, -60, 60),
                    g_rand_int_range(random, 540, 610), (float)g_rand_double(random));
            object->parent_id = i % 3 ? 0 : g_rand_int_range(random, 0, 12);
            object->predicted = g_rand_boolean(random);
        }
        scene->frame += g_rand_int_range(random, -1, frame % 50 ? 2 : 1000);
        step(scene);
        g_autoptr(GHashTable) ids = g_hash_table_new(g_int_hash, g_int_equal);
        for (guint i = 0; i < scene->last->objects->len; i++) {
            DnnObject *object = dnn_results_object(scene->last, i);
            DnnBox box = object->box;
            g_assert_true(0 <= box.x0 && box.x0 <= box.x1 && box.x1 <= 1000);
            g_assert_true(0 <= box.y0 && box.y0 <= box.y1 && box.y1 <= 600);
            g_assert_true(!object->track_id || g_hash_table_add(ids, &object->track_id));
        }
    }
}

#define ADD(name) g_test_add("/tracker/" #name, Scene, NULL, set_up, name, tear_down)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(doubtful_detections_wait_for_their_id);
    ADD(weak_detections_continue_tracks_but_start_none);
    ADD(a_strong_detection_goes_before_a_weak_one);
    ADD(assignment_serves_all_tracks);
    ADD(two_that_pass_each_other_keep_their_ids);
    ADD(a_hidden_object_returns_within_max_age_only);
    ADD(a_waving_hand_keeps_its_id_and_its_box);
    ADD(a_small_fast_object_is_followed);
    ADD(smoothing_lowers_jitter_unless_there_are_keypoints);
    ADD(a_wavering_class_is_one_object);
    ADD(copies_on_skipped_frames_move_whole);
    ADD(skipped_frames_confirm_only_what_was_seen_twice);
    ADD(skipped_frames_keep_a_track_alive);
    ADD(a_prediction_that_leaves_the_frame_takes_its_children);
    ADD(children_stay_with_their_parents);
    ADD(coasting_stands_in_for_a_stated_time);
    ADD(tracks_follow_the_frames_size);
    ADD(a_thousand_objects_keep_their_ids);
    ADD(nonsense_gives_finite_boxes_and_unique_ids);
    return g_test_run();
}
