#include "src/draw/painter.h"

#include "src/draw/zones.h"
#include "tests/support/results.h"

static DnnCanvas paint(const DnnResults *results, int width, int height, DnnDrawParts parts) {
    g_autoptr(DnnPainter) painter = dnn_painter_new();
    DnnCanvas canvas = dnn_canvas_new(width, height, results->par_n, results->par_d);
    dnn_painter_draw(painter, &canvas, results, parts);
    return canvas;
}

/* The topmost pixel that is not transparent. */
static guint32 pixel_at(const DnnCanvas *canvas, int x, int y) {
    for (guint i = canvas->patches->len; i-- > 0;) {
        const DnnPatch *patch = &dnn_canvas_patches(canvas)[i];
        int u = x - patch->x;
        int v = y - patch->y;
        if (u >= 0 && u < patch->width && v >= 0 && v < patch->height &&
            patch->pixels[v * patch->width + u])
            return patch->pixels[v * patch->width + u];
    }
    return 0;
}

static void assert_well_formed(const DnnCanvas *canvas) {
    for (guint i = 0; i < canvas->patches->len; i++) {
        const DnnPatch *patch = &dnn_canvas_patches(canvas)[i];
        g_assert_true(patch->x >= 0 && patch->width > 0 &&
                      patch->x + patch->width <= canvas->width);
        g_assert_true(patch->y >= 0 && patch->height > 0 &&
                      patch->y + patch->height <= canvas->height);
        for (int p = 0; p < patch->width * patch->height; p++)
            for (int shift = 0; shift < 24; shift += 8)
                g_assert_cmpuint(patch->pixels[p] >> shift & 255, <=, patch->pixels[p] >> 24);
    }
}

static void box_is_a_closed_outline(void) {
    g_autoptr(DnnResults) results = test_results_new(1280, 720);
    g_auto(DnnCanvas) canvas = paint(results, 1280, 720, DNN_DRAW_BOXES);
    guint32 color = pixel_at(&canvas, 640, 180);
    g_assert_cmphex(color >> 24, ==, 255);
    for (int x = 326; x < 954; x++)
        g_assert_true(pixel_at(&canvas, x, 180) == color && pixel_at(&canvas, x, 540) == color);
    for (int y = 186; y < 534; y++)
        g_assert_true(pixel_at(&canvas, 320, y) == color && pixel_at(&canvas, 960, y) == color);
    g_assert_cmphex(pixel_at(&canvas, 640, 184), ==, 0);
    g_assert_cmphex(pixel_at(&canvas, 640, 176), ==, 0);

    int area = 0;
    for (guint i = 0; i < canvas.patches->len; i++)
        area += dnn_canvas_patches(&canvas)[i].width * dnn_canvas_patches(&canvas)[i].height;
    g_assert_cmpint(area, <, 640 * 360 / 10);
}

static void mask_is_a_tint_on_any_frame(void) {
    g_autoptr(DnnResults) results = test_results_new(640, 360);
    test_object_mask_left_half(dnn_results_object(results, 0));
    g_auto(DnnCanvas) canvas = paint(results, 1280, 720, DNN_DRAW_MASKS);
    assert_well_formed(&canvas);
    g_assert_cmphex(pixel_at(&canvas, 320, 180) >> 24, ==, 127);
    g_assert_cmphex(pixel_at(&canvas, 620, 539) >> 24, ==, 127);
    g_assert_cmphex(pixel_at(&canvas, 660, 360), ==, 0);
    g_assert_cmphex(pixel_at(&canvas, 319, 360), ==, 0);
}

static void skeleton_follows_confident_points(void) {
    g_autoptr(DnnResults) results = test_results_new(1280, 720);
    g_auto(DnnCanvas) whole = paint(results, 1280, 720, DNN_DRAW_KEYPOINTS);
    g_assert_cmphex(pixel_at(&whole, 640, 360), ==, 0xFF000000 | TEST_BONE_COLOR);
    g_assert_cmphex(pixel_at(&whole, 480, 360), ==, 0xFFFFFFFF);
    g_assert_cmphex(pixel_at(&whole, 640, 180), ==, 0);

    dnn_results_object(results, 0)->keypoints[0].confidence = 0.1F;
    g_auto(DnnCanvas) part = paint(results, 1280, 720, DNN_DRAW_KEYPOINTS);
    g_assert_cmphex(pixel_at(&part, 640, 360), ==, 0);
    g_assert_cmphex(pixel_at(&part, 800, 360), ==, 0xFFFFFFFF);
}

static void results_stretch_over_any_frame(void) {
    for (int par_n = 1; par_n <= 2; par_n++) {
        g_autoptr(DnnResults) results = test_results_new(100, 100);
        results->par_n = par_n;
        g_auto(DnnCanvas) canvas = paint(results, 1600, 800, DNN_DRAW_ALL);
        g_assert_cmphex(pixel_at(&canvas, 800, 400), ==, 0xFF000000 | TEST_BONE_COLOR);
        g_assert_cmphex(pixel_at(&canvas, 1000, 400), ==, 0xFFFFFFFF);
        g_assert_cmphex(pixel_at(&canvas, 800, 600) >> 24, ==, 255);
    }
}

static DnnPatch label_area(const char *label, DnnBox box, int width, int height) {
    g_autoptr(DnnResults) results = dnn_results_new(width, height, 1, 1);
    dnn_results_add(results, test_object_new(label, box));
    g_auto(DnnCanvas) canvas = paint(results, width, height, DNN_DRAW_LABELS);
    g_assert_cmpuint(canvas.patches->len, ==, 1);
    DnnPatch patch = dnn_canvas_patches(&canvas)[0];
    int dark = 0;
    for (int i = 0; i < patch.width * patch.height; i++)
        dark += patch.pixels[i] >> 24 == 255 && (patch.pixels[i] >> 8 & 255) < 80;
    g_assert_cmpint(dark, >, 20);
    patch.pixels = NULL;
    return patch;
}

static void labels_are_plain_text(void) {
    DnnBox box = {100, 100, 200, 200};
    DnnPatch plain = label_area("x", box, 640, 480);
    g_assert_cmpint(label_area("<b>x</b>", box, 640, 480).width, >, plain.width + 30);
    g_assert_cmpint(label_area("a\nb & \"c\" caf\xc3\xa9 \xff", box, 640, 480).height, <,
                    2 * plain.height);
}

static void labels_are_whole_and_sized_to_the_frame(void) {
    DnnPatch inside = label_area("person", (DnnBox){100, 100, 200, 200}, 640, 480);
    DnnPatch corner = label_area("person", (DnnBox){630, 0, 640, 10}, 640, 480);
    g_assert_cmpint(inside.y + inside.height, <=, 100);
    g_assert_cmpint(corner.width, ==, inside.width);
    g_assert_cmpint(corner.height, ==, inside.height);
    DnnPatch large = label_area("person", (DnnBox){100, 100, 200, 200}, 3840, 2160);
    g_assert_cmpint(large.height, >, 3 * inside.height);
}

static void caption_names_track_and_attributes(void) {
    g_autoptr(DnnResults) results = test_results_new(64, 64);
    g_autofree char *full = dnn_object_caption(dnn_results_object(results, 0));
    g_assert_cmpstr(full, ==, "hand #3 75% · left");
    g_autoptr(DnnObject) nameless = test_object_new(NULL, (DnnBox){0});
    g_autofree char *bare = dnn_object_caption(nameless);
    g_assert_cmpstr(bare, ==, "2 75%");
}

static void extremes_give_valid_patches(void) {
    static const int sizes[][2] = {{1, 1}, {3, 500}, {500, 3}, {641, 361}, {16384, 64}};
    g_autofree char *long_label = g_strnfill(5000, 'w');
    for (guint i = 0; i < G_N_ELEMENTS(sizes); i++) {
        g_autoptr(DnnResults) results = test_results_new(sizes[i][0], sizes[i][1]);
        for (int far = 0; far < 2; far++) {
            DnnObject *stray = dnn_object_copy(dnn_results_object(results, 0));
            stray->keypoints[1].x = far ? 1e30F : -5000;
            dnn_results_add(results, stray);
        }
        dnn_results_add(results, test_object_new(long_label, (DnnBox){0, 0, 1e9F, 1e9F}));
        dnn_results_add(results, test_object_new("", (DnnBox){1, 1, 1, 1}));
        g_auto(DnnCanvas) canvas = paint(results, sizes[i][0], sizes[i][1], DNN_DRAW_ALL);
        g_assert_cmpuint(canvas.patches->len, >, 0);
        assert_well_formed(&canvas);
    }
}

#define ZONE_COLOR 0x4DABF7

static DnnResults *results_with_zone(DnnZoneKind kind, DnnPoint *points, int count) {
    DnnResults *results = dnn_results_new(640, 360, 1, 1);
    dnn_results_add_zone(results,
                         &(DnnZone){"gate", kind, ZONE_COLOR, count, points, 1, 5, 4, 3, 2});
    return results;
}

static void slanted_line_is_whole_and_cheap(void) {
    DnnPoint ends[][2] = {{{20, 40}, {620, 340}}, {{620, 40}, {20, 340}}, {{400, 350}, {250, 50}}};
    for (size_t i = 0; i < G_N_ELEMENTS(ends); i++) {
        g_autoptr(DnnResults) results = results_with_zone(DNN_ZONE_LINE, ends[i], 2);
        g_auto(DnnCanvas) canvas = paint(results, 1920, 1080, DNN_DRAW_ZONES);
        assert_well_formed(&canvas);
        for (int step = 100; step < 2000; step++) {
            float x = ends[i][0].x + (ends[i][1].x - ends[i][0].x) * (float)step / 2000;
            float y = ends[i][0].y + (ends[i][1].y - ends[i][0].y) * (float)step / 2000;
            g_assert_cmphex(pixel_at(&canvas, (int)(3 * x), (int)(3 * y)), !=, 0);
        }
        int area = 0;
        for (guint k = 0; k < canvas.patches->len; k++)
            area += dnn_canvas_patches(&canvas)[k].width * dnn_canvas_patches(&canvas)[k].height;
        g_assert_cmpint(area, <, 1920 * 1080 / 12);
    }
}

static void line_shows_which_way_is_forward(void) {
    g_autoptr(DnnResults) results =
        results_with_zone(DNN_ZONE_LINE, (DnnPoint[]){{0, 180}, {640, 180}}, 2);
    g_auto(DnnCanvas) canvas = paint(results, 1280, 720, DNN_DRAW_ZONES);
    g_assert_cmphex(pixel_at(&canvas, 640, 368), ==, 0xFF000000 | ZONE_COLOR);
    g_assert_cmphex(pixel_at(&canvas, 640, 352), ==, 0);
    g_autofree char *down = dnn_zone_caption(dnn_results_zone(results, 0));
    g_assert_cmpstr(down, ==, "gate  ↓ 3  ↑ 2");
    dnn_results_zone(results, 0)->points[1] = (DnnPoint){0, 0};
    g_autofree char *right = dnn_zone_caption(dnn_results_zone(results, 0));
    g_assert_cmpstr(right, ==, "gate  → 3  ← 2");
    g_auto(DnnCanvas) none = paint(results, 1280, 720, DNN_DRAW_ALL & ~DNN_DRAW_ZONES);
    g_assert_cmpuint(none.patches->len, ==, 0);
}

static void polygon_is_dashed_while_empty(void) {
    g_autoptr(DnnResults) results =
        results_with_zone(DNN_ZONE_POLYGON, (DnnPoint[]){{100, 100}, {500, 300}, {100, 300}}, 3);
    g_autofree char *caption = dnn_zone_caption(dnn_results_zone(results, 0));
    g_assert_cmpstr(caption, ==, "gate  1 inside · 5 entered");
    for (int inside = 0; inside <= 1; inside++) {
        dnn_results_zone(results, 0)->inside = inside;
        g_auto(DnnCanvas) canvas = paint(results, 1280, 720, DNN_DRAW_ZONES);
        int gaps = 0;
        for (int y = 200; y < 600; y++)
            gaps += !pixel_at(&canvas, 200, y);
        g_assert_true(inside ? gaps == 0 : gaps > 40 && gaps < 200);
        g_assert_cmphex(pixel_at(&canvas, 300, 500), ==, 0);
    }
}

static void caption_gives_the_dwell_time(void) {
    g_autoptr(DnnObject) object = test_object_new("car", (DnnBox){0, 0, 9, 9});
    object->track_id = 7;
    dnn_object_set_presence(object, &(DnnPresence){"bay", 12500000000});
    g_autofree char *caption = dnn_object_caption(object);
    g_assert_cmpstr(caption, ==, "car #7 75% · bay 12 s");
}

static DnnResults *make_crowd(float shift) {
    DnnResults *results = dnn_results_new(640, 360, 1, 1);
    for (int i = 0; i < 60; i++) {
        int row = i / 12;
        float x = 50 + 40 * (float)(i % 12) + shift, y = 40 + 60 * (float)row;
        DnnObject *object = dnn_object_new();
        *object = (DnnObject){.track_id = i + 1,
                              .label = g_intern_string("person"),
                              .confidence = 0.9F,
                              .box = {x, y, x + 10, y + 24}};
        dnn_results_add(results, object);
    }
    return results;
}

static DnnBox box_of_patch(const DnnPatch *patch) {
    return (DnnBox){(float)patch->x, (float)patch->y, (float)(patch->x + patch->width),
                    (float)(patch->y + patch->height)};
}

static void test_crowd(void) {
    g_autoptr(DnnResults) results = make_crowd(0);
    g_auto(DnnCanvas) canvas = paint(results, 640, 360, DNN_DRAW_LABELS);
    g_assert_cmpuint(canvas.patches->len, >=, 40);
    for (guint i = 0; i < canvas.patches->len; i++) {
        DnnBox label = box_of_patch(&dnn_canvas_patches(&canvas)[i]);
        for (guint j = 0; j < i; j++)
            g_assert_cmpfloat(dnn_box_overlap(label, box_of_patch(&dnn_canvas_patches(&canvas)[j])),
                              ==, 0);
        for (guint j = 0; j < results->objects->len; j++)
            g_assert_cmpfloat(
                dnn_box_area(dnn_box_intersect(label, dnn_results_object(results, j)->box)), <, 48);
    }
}

static void test_trails(void) {
    g_autoptr(DnnPainter) painter = dnn_painter_new();
    dnn_painter_set_style(painter, &(DnnStyle){.line_width = 2, .trail = 3});
    for (int frame = 0; frame < 6; frame++) {
        g_autoptr(DnnResults) results = make_crowd(10 * (float)frame);
        g_auto(DnnCanvas) canvas = dnn_canvas_new(640, 360, 1, 1);
        dnn_painter_draw(painter, &canvas, results, 0);
        g_assert_cmpuint(canvas.patches->len, ==, frame ? 60 : 0);
        if (frame)
            g_assert_cmpint(dnn_canvas_patches(&canvas)->width, ==, 10 * MIN(frame, 3) + 6);
    }
}

static void test_format(void) {
    g_autoptr(DnnResults) results = make_crowd(0);
    DnnObject *object = dnn_results_object(results, 6);
    dnn_object_take_payload(object, DNN_PAYLOAD_TEXT, g_bytes_new("{id} <b>", sizeof "{id} <b>"));
    g_autofree char *text = dnn_object_format_caption(object, "{label} {id}: {text} {depth}");
    g_assert_cmpstr(text, ==, "person 7: {id} <b>");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/painter/box", box_is_a_closed_outline);
    g_test_add_func("/painter/mask", mask_is_a_tint_on_any_frame);
    g_test_add_func("/painter/skeleton", skeleton_follows_confident_points);
    g_test_add_func("/painter/stretch", results_stretch_over_any_frame);
    g_test_add_func("/painter/plain-text", labels_are_plain_text);
    g_test_add_func("/painter/label-size", labels_are_whole_and_sized_to_the_frame);
    g_test_add_func("/painter/caption", caption_names_track_and_attributes);
    g_test_add_func("/painter/extremes", extremes_give_valid_patches);
    g_test_add_func("/painter/zones/slanted", slanted_line_is_whole_and_cheap);
    g_test_add_func("/painter/zones/direction", line_shows_which_way_is_forward);
    g_test_add_func("/painter/zones/polygon", polygon_is_dashed_while_empty);
    g_test_add_func("/painter/zones/dwell", caption_gives_the_dwell_time);
    g_test_add_func("/painter/crowd", test_crowd);
    g_test_add_func("/painter/trails", test_trails);
    g_test_add_func("/painter/format", test_format);
    return g_test_run();
}
