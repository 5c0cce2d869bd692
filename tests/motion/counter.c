#include "src/tracking/counter.h"

#include "tests/support/results.h"

#define FRAME G_GINT64_CONSTANT(100000000)
#define MAX_AGE (10 * FRAME)

#define ACROSS "'name': 'gate', 'line': [[0.2, 0.5], [0.8, 0.5]]"
#define SQUARE "'name': 'lot', 'polygon': [[0.4, 0.4], [0.6, 0.4], [0.6, 0.6], [0.4, 0.6]]"

/* A frame is 1000 pixels square and objects are 100, which makes the usual margin 20. Objects are
 * added to `next`; step() counts them and leaves them in `last`. */
typedef struct {
    DnnCounter *counter;
    DnnResults *next, *last;
    int frame;
    GString *log; /* the events so far */
} Scene;

static void set_zones(Scene *scene, const char *zones) {
    g_autofree char *text = g_strdup_printf("{'version': 1, 'zones': [{%s}]}", zones);
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) rules = dnn_zone_file_parse("z", g_strdelimit(text, "'", '"'), &error);
    g_assert_no_error(error);
    dnn_counter_set_rules(scene->counter, rules);
}

static Scene scene_new(const char *zones) {
    Scene scene = {dnn_counter_new(), dnn_results_new(1000, 1000, 1, 1), NULL, 0,
                   g_string_new(NULL)};
    set_zones(&scene, zones);
    return scene;
}

static void clear_scene(Scene *scene) {
    dnn_counter_free(scene->counter);
    dnn_results_free(scene->next);
    g_clear_pointer(&scene->last, dnn_results_free);
    g_string_free(scene->log, TRUE);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Scene, clear_scene)

static void turn_over(Scene *scene) {
    g_clear_pointer(&scene->last, dnn_results_free);
    scene->last = scene->next;
    scene->next = dnn_results_new(1000, 1000, 1, 1);
    for (guint i = 0; i < scene->last->events->len; i++) {
        const DnnEvent *event = dnn_results_event(scene->last, i);
        g_string_append_printf(scene->log, "%s%d %s", scene->log->len ? ", " : "", event->track_id,
                               event->kind != DNN_EVENT_CROSS ? dnn_event_kind_name(event->kind)
                               : event->forward               ? "forward"
                                                              : "backward");
        if (event->dwell)
            g_string_append_printf(scene->log, " after %d", (int)(event->dwell / FRAME));
    }
}

static void step(Scene *scene) {
    dnn_counter_update(scene->counter, scene->next, scene->frame++ * FRAME, MAX_AGE);
    turn_over(scene);
}

/* By its centre. */
static DnnObject *put(Scene *scene, int track, const char *label, double x, double y) {
    DnnObject *object = test_object_new(
        label, (DnnBox){(float)x - 50, (float)y - 50, (float)x + 50, (float)y + 50});
    object->track_id = track;
    dnn_results_add(scene->next, object);
    return object;
}

static void walk(Scene *scene, int track, const DnnPoint *path, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put(scene, track, "car", path[i].x, path[i].y);
        step(scene);
    }
}

#define WALK(scene, track, ...)                                                                    \
    walk(scene, track, (DnnPoint[]){__VA_ARGS__}, G_N_ELEMENTS(((DnnPoint[]){__VA_ARGS__})))
#define assert_log(scene, expected) g_assert_cmpstr((scene).log->str, ==, expected)

static const DnnZone *zone_of(const Scene *scene) {
    return dnn_results_zone(scene->last, 0);
}

static void lines_count_each_way(void) {
    g_auto(Scene) scene = scene_new(ACROSS);
    WALK(&scene, 1, {500, 100}, {500, 900});
    WALK(&scene, 2, {500, 600}, {500, 500}, {500, 400}, {500, 500}, {500, 600});
    assert_log(scene, "1 forward, 2 backward, 2 forward");
    g_assert_true(zone_of(&scene)->forward == 2 && zone_of(&scene)->backward == 1);
    g_assert_true(zone_of(&scene)->points[1].x == 800 && zone_of(&scene)->points[1].y == 500);
    g_assert_cmpint(dnn_results_event(scene.last, 0)->object_id, ==, 1);
}

static void jitter_on_a_line_counts_once_or_not_at_all(void) {
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int passes = 0; passes <= 1; passes++) {
        g_auto(Scene) scene = scene_new(ACROSS);
        WALK(&scene, 1, {500, 400});
        for (int i = 0; i < 500; i++)
            WALK(&scene, 1, {500, (float)g_rand_int_range(random, 481, 520)});
        WALK(&scene, 1, {500, passes ? 600 : 400});
        assert_log(scene, passes ? "1 forward" : "");
    }
}

static void going_round_the_end_is_no_crossing(void) {
    g_auto(Scene) scene = scene_new(ACROSS);
    WALK(&scene, 1, {500, 400}, {900, 400}, {900, 600}, {500, 600});
    assert_log(scene, "");
    WALK(&scene, 1, {500, 400});
    assert_log(scene, "1 backward");
}

static void a_bent_line_is_crossed_once_at_its_corner(void) {
    g_auto(Scene) scene =
        scene_new("'name': 'v', 'line': [[0.25, 0.25], [0.5, 0.5], [0.75, 0.25]]");
    WALK(&scene, 1, {500, 300}, {500, 500}, {500, 700});
    WALK(&scene, 2, {500, 700}, {500, 300});
    /* In by one arm and out by the other, between two frames. */
    WALK(&scene, 3, {100, 400}, {900, 400});
    assert_log(scene, "1 forward, 2 backward");
}

static void feet_at_the_frames_edge_count(void) {
    g_auto(Scene) scene =
        scene_new("'name': 'a', 'line': [[0.5, 1], [0.5, 0]], 'anchor': 'bottom'}, {'name': 'b',"
                  " 'polygon': [[0.6, 0.99], [1, 0.99], [1, 1], [0.6, 1]], 'anchor': 'bottom'");
    WALK(&scene, 1, {400, 980}, {700, 980}, {400, 980});
    assert_log(scene, "1 forward, 1 enter, 1 backward, 1 exit after 1");
}

static void a_crossing_while_hidden_counts_but_a_prediction_does_not(void) {
    g_auto(Scene) scene = scene_new(ACROSS);
    WALK(&scene, 1, {500, 450});
    put(&scene, 1, "car", 500, 560)->predicted = TRUE;
    step(&scene);
    WALK(&scene, 1, {500, 450});
    assert_log(scene, "");
    scene.frame += 8;
    WALK(&scene, 1, {500, 700});
    assert_log(scene, "1 forward");
}

static void polygons_tell_presence_and_dwell(void) {
    g_auto(Scene) scene = scene_new(SQUARE ", 'dwell': 0.3");
    WALK(&scene, 1, {300, 500});
    g_assert_null(dnn_results_object(scene.last, 0)->zones);
    for (int i = 0; i < 20; i++) {
        WALK(&scene, 1, {i % 2 ? 385 : 415, 500});
        const GArray *stays = dnn_results_object(scene.last, 0)->zones;
        g_assert_cmpstr(g_array_index(stays, DnnPresence, 0).zone, ==, "lot");
        g_assert_cmpint(g_array_index(stays, DnnPresence, 0).dwell, ==, i * FRAME);
        g_assert_cmpint(zone_of(&scene)->inside, ==, 1);
    }
    WALK(&scene, 1, {375, 500});
    g_assert_null(dnn_results_object(scene.last, 0)->zones);
    WALK(&scene, 1, {500, 500});
    assert_log(scene, "1 enter, 1 dwell after 3, 1 exit after 20, 1 enter");
    g_assert_true(zone_of(&scene)->entered == 2 && zone_of(&scene)->exited == 1);
}

static void the_notch_of_a_polygon_is_outside(void) {
    g_auto(Scene) scene =
        scene_new("'name': 'u', 'polygon': [[0, 0], [0.5, 0.5], [1, 0], [1, 1], [0, 1], [0, 0]]");
    WALK(&scene, 1, {500, 300});
    WALK(&scene, 2, {100, 300});
    WALK(&scene, 3, {200, 500});
    assert_log(scene, "2 enter, 3 enter");
}

static void vanished_tracks_exit(void) {
    g_auto(Scene) scene = scene_new(SQUARE);
    WALK(&scene, 1, {500, 500}, {500, 500}, {500, 500});
    for (int i = 0; i < 10; i++)
        WALK(&scene, 2, {500, 500});
    g_assert_cmpint(zone_of(&scene)->inside, ==, 2);
    step(&scene);
    assert_log(scene, "1 enter, 2 enter, 1 exit after 2");
    g_assert_cmpint(dnn_results_event(scene.last, 0)->object_id, ==, 0);
    dnn_counter_finish(scene.counter, scene.next);
    turn_over(&scene);
    assert_log(scene, "1 enter, 2 enter, 1 exit after 2, 2 exit after 9");
    g_assert_true(zone_of(&scene)->inside == 0 && zone_of(&scene)->exited == 2);
}

static void classes_choose_tracks(void) {
    g_auto(Scene) scene = scene_new(ACROSS ", 'classes': ['CAR', 'Vélo']");
    for (int y = 400; y <= 600; y += 200) {
        put(&scene, 1, "person", 500, y);
        put(&scene, 2, y < 500 ? "car" : "boat", 500, y);
        put(&scene, 3, y < 500 ? "boat" : "VÉLO", 500, y)->parent_id = 1;
        step(&scene);
    }
    assert_log(scene, "2 forward, 3 forward");
    g_assert_cmpstr(dnn_results_event(scene.last, 0)->label, ==, "car");
}

static void children_and_untracked_objects_are_not_counted(void) {
    g_auto(Scene) scene = scene_new(SQUARE);
    put(&scene, 1, "person", 500, 500);
    const DnnObject *face = put(&scene, 2, "face", 500, 500);
    dnn_results_object(scene.next, 1)->parent_id = 1;
    const DnnObject *stranger = put(&scene, 0, "person", 500, 500);
    step(&scene);
    assert_log(scene, "1 enter");
    g_assert_true(!face->zones && stranger->zones && zone_of(&scene)->inside == 1);
}

static void new_rules_keep_what_stays(void) {
    g_auto(Scene) scene = scene_new(ACROSS "}, {" SQUARE);
    WALK(&scene, 1, {500, 450}, {500, 550});
    set_zones(&scene, SQUARE "}, {'name': 'gate', 'line': [[0, 0.9], [1, 0.9]]");
    WALK(&scene, 1, {500, 550}, {500, 950});
    assert_log(scene, "1 enter, 1 forward, 1 exit after 3, 1 forward");
    g_assert_cmpint(dnn_results_zone(scene.last, 1)->forward, ==, 2);
}

#define ADD(name) g_test_add_func("/counter/" #name, name)

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    ADD(lines_count_each_way);
    ADD(jitter_on_a_line_counts_once_or_not_at_all);
    ADD(going_round_the_end_is_no_crossing);
    ADD(a_bent_line_is_crossed_once_at_its_corner);
    ADD(feet_at_the_frames_edge_count);
    ADD(a_crossing_while_hidden_counts_but_a_prediction_does_not);
    ADD(polygons_tell_presence_and_dwell);
    ADD(the_notch_of_a_polygon_is_outside);
    ADD(vanished_tracks_exit);
    ADD(classes_choose_tracks);
    ADD(children_and_untracked_objects_are_not_counted);
    ADD(new_rules_keep_what_stays);
    return g_test_run();
}
