/* The YOLO decoders, on tables in which a test sets a few candidates. */
#include <math.h>

#include "src/model/describe/describe.h"
#include "tests/model/fixture.h"

/* An input of 64x32 has 32 + 8 + 2 cells, and is shown at twice that size. */
#define CELLS 42
#define V8 "'decoder': {'type': 'yolov8'"

/* The first rows of a table that is otherwise zero. */
static DnnGraph *table_graph(int rows, int width, bool transposed, const float *first, int count) {
    DnnGraph *graph = fixture_graph(64, 32);
    g_autofree float *values = g_new0(float, (size_t)rows *width);
    for (int i = 0; i < count * width; i++)
        values[transposed ? i % width * rows + i / width : i] = first[i];
    fixture_output(graph, "table", transposed ? DIMS(1, width, rows) : DIMS(1, rows, width),
                   values);
    return graph;
}

static void describe(DnnGraph *graph, const char *key, const char *value) {
    g_hash_table_insert(graph->metadata, g_strdup(key), g_strdup(value));
}

static DnnResults *decode(const char *keys, DnnGraph *graph) {
    DnnResults *results = fixture_decode(keys, graph, 128, 64);
    dnn_graph_unref(graph);
    return results;
}

static void test_layouts_and_coordinates(void) {
    for (int variant = 0; variant < 4; variant++) {
        float x = variant & 1 ? 64 : 1, y = variant & 1 ? 32 : 1;
        const float row[] = {20 / x, 16 / y, 10 / x, 8 / y, 0.3f, 0.1f, 0.8f};
        g_autoptr(DnnResults) results = decode(V8 "}", table_graph(CELLS, 7, variant & 2, row, 1));
        fixture_assert_found(results, "2 0.80");
        assert_box(dnn_results_object(results, 0)->box, 30, 24, 50, 40);
    }
    g_autoptr(DnnResults) tiny = decode(V8 ", 'coordinates': 'pixels'}",
                                        table_graph(CELLS, 5, true, FLOATS(1, 1, 1, 1, 1), 1));
    assert_box(dnn_results_object(tiny, 0)->box, 1, 1, 3, 3);
}

/* YOLOv8's own sizes: either way round is read rightly, and a stated wrong one is refused. */
static void test_turned_table(void) {
    enum { ROWS = 8400, WIDTH = 84 };
    const float row[WIDTH] = {400, 300, 100, 50, [WIDTH - 1] = 0.9f};
    for (int transposed = 0; transposed < 2; transposed++) {
        g_autoptr(DnnGraph) graph = fixture_graph(640, 640);
        g_autofree float *values = g_new0(float, (size_t)ROWS *WIDTH);
        for (int i = 0; i < WIDTH; i++)
            values[transposed ? i * ROWS + 7 : 7 * WIDTH + i] = row[i];
        fixture_output(graph, "table", transposed ? DIMS(1, WIDTH, ROWS) : DIMS(1, ROWS, WIDTH),
                       values);
        g_autoptr(DnnResults) results = fixture_decode(V8 "}", graph, 640, 640);
        fixture_assert_found(results, "79 0.90");
        assert_box(dnn_results_object(results, 0)->box, 350, 275, 450, 325);
        fixture_refuses(transposed ? "'model': 'net', " V8 ", 'layout': 'rows'}"
                                   : "'model': 'net', " V8 ", 'layout': 'columns'}",
                        &graph,
                        transposed ? "*1x84x8400, but*expects*1xNx(4 + CLASSES)*"
                                   : "*1x8400x84, but*expects 1x(4 + CLASSES)xN*");
    }
}

static void test_thinning(void) {
    static const char *const cases[][2] = {
        {"", "a 0.90, b 0.60, b 0.30"},
        {", 'nms': 'across-classes'", "a 0.90, b 0.30"},
        {", 'nms': 'none'", "a 0.90, a 0.80, b 0.60, b 0.30"},
        {", 'class-thresholds': {'b': 0.7}", "a 0.90"},
        {", 'threshold': 0.95, 'class-thresholds': {'b': 0.2}", "b 0.60, b 0.30"},
    };
    const float rows[] = {20, 16, 10,  8, 0.9f, 0,    21, 16, 10, 8, 0.8f, 0,
                          20, 16, 10,  8, 0,    0.6f, 50, 16, 10, 8, 0,    0.3f,
                          9,  9,  NAN, 8, 1,    0,    9,  9,  8,  8, NAN,  NAN};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *keys = g_strconcat("'labels': ['a', 'b'], " V8, cases[i][0], "}", NULL);
        g_autoptr(DnnResults) results = decode(keys, table_graph(CELLS, 6, true, rows, 6));
        fixture_assert_found(results, cases[i][1]);
    }

    g_autoptr(DnnGraph) graph = table_graph(CELLS, 6, true, rows, 4);
    g_autoptr(DnnModel) model =
        fixture_model("'model': 'net', " V8 ", 'class-thresholds': {'1': 0.7}}", &graph, NULL);
    DnnJob job = fixture_job(64, 32);
    job.limits.threshold = 0.5f;
    g_autoptr(DnnResults) overridden = fixture_run(model, &job);
    fixture_assert_found(overridden, "0 0.90, 1 0.60");
}

static void test_objectness(void) {
    const float rows[] = {20, 16, 10, 8, 0.5f, 0.1f, 0.8f, 50, 16, 10, 8, 0.4f, 0.5f, 0};
    g_autoptr(DnnResults) results =
        decode("'decoder': {'type': 'yolov5'}", table_graph(3 * CELLS, 7, false, rows, 2));
    fixture_assert_found(results, "1 0.40");
}

/* Row 37 is column 1 of row 1 in the grid of stride 16. */
static void test_yolox(void) {
    float rows[CELLS][6] = {[37] = {0.5f, 0.25f, 0, -(float)G_LN2, 1, 0.9f}};
    g_autoptr(DnnResults) results =
        decode("'decoder': {'type': 'yolox'}", table_graph(CELLS, 6, false, rows[0], CELLS));
    fixture_assert_found(results, "0 0.90");
    assert_box(dnn_results_object(results, 0)->box, 32, 32, 64, 48);
}

static void test_pose(void) {
    const float row[] = {20, 16, 10, 8, 0.9f, 17, 13, 0.5f, 23, 19, 0.25f};
    g_autoptr(DnnResults) results = decode(V8 "}, 'keypoints': {'names': ['head', 'foot']}",
                                           table_graph(CELLS, 11, true, row, 1));
    fixture_assert_found(results, "0 0.90");
    const DnnObject *object = dnn_results_object(results, 0);
    assert_point(object->keypoints[1], 46, 38);
    assert_close(object->keypoints[1].confidence, 0.25);
    g_assert_cmpstr(object->skeleton->names[1], ==, "foot");
}

/* One prototype rises to the right and one downward; the better object is the second candidate. */
static void test_masks(void) {
    const float rows[] = {16, 16, 16, 16, 0.8f, 1, 0, 48, 16, 16, 16, 0.9f, 0, -1};
    DnnGraph *graph = table_graph(CELLS, 7, true, rows, 2);
    float prototypes[2][8][16];
    for (int y = 0; y < 8; y++) {
        for (int x = 0; x < 16; x++) {
            prototypes[0][y][x] = (float)x - 3.75f;
            prototypes[1][y][x] = (float)y - 2.5f;
        }
    }
    fixture_output(graph, "prototypes", DIMS(1, 2, 8, 16), prototypes[0][0]);
    g_autoptr(DnnResults) results = decode(V8 "}", graph);
    fixture_assert_found(results, "0 0.90, 0 0.80");
    assert_box(fixture_mask_bounds(dnn_results_object(results, 0)), 80, 16, 112, 24);
    assert_box(fixture_mask_bounds(dnn_results_object(results, 1)), 34, 16, 48, 48);
}

static DnnResults *decode_export(DnnGraph *graph) {
    g_auto(DnnDraft) draft = {.graph = graph};
    g_autoptr(GError) error = NULL;
    g_assert_true(dnn_is_ultralytics(graph));
    dnn_describe_ultralytics(&draft);
    g_autofree char *text = dnn_draft_print(&draft);
    g_autoptr(DnnModel) model =
        dnn_model_new(dnn_manifest_parse("net", text, NULL), &graph, NULL, &error);
    g_assert_no_error(error);
    DnnJob job = fixture_job(128, 64);
    return fixture_run(model, &job);
}

static void test_exports(void) {
    const float rows[] = {10, 10, 20, 20, 0.9f, 1, 10, 10, 20, 21, 0.8f, 1, 1, 1, 9, 9, 0.7f, 2};
    DnnGraph *graph = table_graph(300, 6, false, rows, 3);
    describe(graph, "task", "detect");
    describe(graph, "names", "{0: 'a', 1: \"it's, 2: é\", 2: 'b\\\\ \\'\"'}");
    g_autoptr(DnnResults) end_to_end = decode_export(graph);
    fixture_assert_found(end_to_end, "it's, 2: é 0.90, it's, 2: é 0.80, b\\ '\" 0.70");
    assert_box(dnn_results_object(end_to_end, 0)->box, 20, 20, 40, 40);

    graph = table_graph(CELLS, 5 + 17 * 2, true, (float[39]){9, 9, 4, 4, 1, [37] = 5, 6}, 1);
    describe(graph, "task", "pose");
    describe(graph, "names", "{0: 'person'}");
    describe(graph, "kpt_shape", "[17, 2]");
    g_autoptr(DnnResults) pose = decode_export(graph);
    g_assert_cmpstr(dnn_results_object(pose, 0)->skeleton->names[16], ==, "right_ankle");
    assert_point(dnn_results_object(pose, 0)->keypoints[16], 10, 12);

    graph = table_graph(3 * CELLS, 7, false, FLOATS(9, 9, 4, 4, 0.5f, 0, 1), 1);
    describe(graph, "names", "['a', 'b']");
    describe(graph, "stride", "32");
    g_autoptr(DnnResults) fifth = decode_export(graph);
    fixture_assert_found(fifth, "b 0.50");
}

static void test_refusals(void) {
    static const struct {
        int rows, width;
        const char *keys, *message;
    } cases[] = {
        {300, 6, V8 "}", "*1x300x6, but the yolov8 decoder expects 1x(4 + CLASSES)xN (*'rows')"},
        {4, CELLS, V8 ", 'layout': 'columns'}, 'labels': ['a']", "*1x4x42*expects 1x5xN*"},
        {3 * CELLS, 7, V8 "}", "*this shape is the yolov5 decoder*"},
        {7, CELLS, "'decoder': {'type': 'yolov5'}", "*this shape is the yolov8 decoder*"},
        {50, 6, "'decoder': {'type': 'yolox'}", "*expects 42 candidates for its 'strides'"},
        {7, CELLS, V8 "}, 'labels': ['a', 'b']", "*has 2 labels, but net has 3 classes"},
        {7, CELLS, V8 ", 'class-thresholds': {'cow': 0}}",
         "*'cow', which is not one of the labels"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(DnnGraph) graph = table_graph(cases[i].rows, cases[i].width, false, NULL, 0);
        g_autofree char *keys = g_strconcat("'model': 'net', ", cases[i].keys, NULL);
        fixture_refuses(keys, &graph, cases[i].message);
    }
}

static void test_units_differ(void) {
    g_autoptr(DnnGraph) graph = fixture_graph(128, 64);
    fixture_output(graph, "table", DIMS(1, 8, 1), FLOATS(0.5f, 0.5f, 0.25f, 0.5f, 0.9f, 70, 30, 1));
    g_autoptr(DnnResults) results =
        fixture_decode(V8 ", 'layout': 'columns', 'keypoint-count': 1}", graph, 128, 64);
    assert_box(dnn_results_object(results, 0)->box, 48, 16, 80, 48);
    assert_point(dnn_results_object(results, 0)->keypoints[0], 70, 30);
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/yolo/layouts-and-coordinates", test_layouts_and_coordinates);
    g_test_add_func("/yolo/turned-table", test_turned_table);
    g_test_add_func("/yolo/thinning", test_thinning);
    g_test_add_func("/yolo/objectness", test_objectness);
    g_test_add_func("/yolo/yolox", test_yolox);
    g_test_add_func("/yolo/pose", test_pose);
    g_test_add_func("/yolo/masks", test_masks);
    g_test_add_func("/yolo/exports", test_exports);
    g_test_add_func("/yolo/refusals", test_refusals);
    g_test_add_func("/yolo/units-differ", test_units_differ);
    return g_test_run();
}
