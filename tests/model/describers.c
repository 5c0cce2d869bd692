/* The decoders that describe a whole picture. Inputs are 16x8, shown at 160x80. */
#include "tests/model/fixture.h"

#define LN_2 ((float)G_LN2)
#define TYPE(name) "'decoder': {'type': '" name "'"

static DnnGraph *graph_of(DnnShape shape, const float *values) {
    DnnGraph *graph = fixture_graph(16, 8);
    fixture_output(graph, "out", shape, values);
    return graph;
}

static DnnResults *decode(const char *keys, DnnShape shape, const float *values) {
    g_autoptr(DnnGraph) graph = graph_of(shape, values);
    return fixture_decode(keys, graph, 160, 80);
}

static void test_classify(void) {
    const float *logits = FLOATS(0, 3 * LN_2, -99, 0);
    g_autoptr(DnnResults) best = decode(
        TYPE("classify") ", 'top-k': 4, 'threshold': 0.05}, 'input': {'resize': 'letterbox'}",
        DIMS(1, 4, 1, 1), logits);
    fixture_assert_found(best, "1 0.80");
    const DnnObject *object = dnn_results_object(best, 0);
    assert_box(object->box, 0, 0, 160, 80);
    g_assert_cmpuint(object->attributes->len, ==, 2);
    DnnAttribute third = g_array_index(object->attributes, DnnAttribute, 1);
    g_assert_cmpstr(third.name, ==, "class_3");
    g_assert_cmpint(third.label_id, ==, 3);

    g_autoptr(DnnGraph) graph = graph_of(DIMS(1, 4), logits);
    fixture_end_with_softmax(graph);
    g_autoptr(DnnResults) once = fixture_decode(TYPE("classify") "}", graph, 16, 8);
    fixture_assert_found(once, "1 0.80");
    g_autoptr(DnnResults) sigmoid =
        decode(TYPE("classify") ", 'activation': 'sigmoid'}", DIMS(1, 4), logits);
    fixture_assert_found(sigmoid, "1 0.89");
    g_autoptr(DnnResults) binary =
        decode(TYPE("classify") "}, 'labels': ['no', 'yes']", DIMS(1, 1), FLOATS(-2 * LN_2));
    fixture_assert_found(binary, "no 0.80");
}

static void test_point_formats(void) {
    const struct {
        const char *keys;
        DnnShape shape;
        float values[6];
    } cases[] = {
        {"}", DIMS(1, 6), {1, 2, 3, 4, 8, 6}},
        {", 'layout': 'columns'}", DIMS(1, 6), {1, 3, 8, 2, 4, 6}},
        {"}", DIMS(1, 2, 3), {1, 3, 8, 2, 4, 6}},
        {", 'point-format': ['y', 'x', 'logit']}",
         DIMS(1, 2, 3),
         {0.25f, 0.0625f, 0, 0.75f, 0.5f, 1}},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *keys = g_strconcat(TYPE("landmarks"), cases[i].keys, NULL);
        g_autoptr(DnnResults) results = decode(keys, cases[i].shape, cases[i].values);
        assert_box(dnn_results_object(results, 0)->box, 10, 20, 80, 60);
    }
}

/* The first point's heatmap is hot in two cells; the second's is cold; the third is auxiliary. */
static void test_refined_points(void) {
    g_autoptr(DnnGraph) graph = graph_of(DIMS(1, 6), FLOATS(5, 3, 13, 7, 0, 0));
    float heat[4][8][3];
    for (int i = 0; i < 4 * 8 * 3; i++)
        heat[i / 24][i / 3 % 8][i % 3] = -30;
    heat[2][2][0] = heat[2][3][0] = heat[0][7][0] = 30;
    fixture_output(graph, "heat", DIMS(1, 4, 8, 3), heat[0][0]);
    fixture_output(graph, "presence", DIMS(1, 2), FLOATS(0.3f, 0.7f));
    g_autoptr(DnnResults) results =
        fixture_decode(TYPE("landmarks") ", 'presence': 2, 'refine': {'output': 1, 'radius': 1}}, "
                                         "'keypoints': {'names': ['a', 'b'], 'auxiliary': 1}",
                       graph, 160, 80);
    fixture_assert_found(results, "0 0.70");
    g_assert_cmpint(dnn_results_object(results, 0)->skeleton->n_points, ==, 2);
    assert_box(dnn_results_object(results, 0)->box, 50, 40, 130, 70);
}

static void test_heatmaps(void) {
    const float planes[3][4][8] = {{[1] = {0, 0.2f, 0.8f, 0.6f}}, {[3] = {[7] = 0.6f}}, {{1}}};
    float pixels[4][8][3];
    for (int i = 0; i < 4 * 8 * 3; i++)
        pixels[i / 24][i / 3 % 8][i % 3] = planes[i % 3][i / 24][i / 3 % 8];
    for (int planar = 0; planar < 2; planar++) {
        g_autoptr(DnnResults) results = decode(TYPE("heatmaps") ", 'keypoint-count': 2}",
                                               planar ? DIMS(1, 3, 4, 8) : DIMS(1, 4, 8, 3),
                                               planar ? planes[0][0] : pixels[0][0]);
        fixture_assert_found(results, "0 0.70");
        assert_point(dnn_results_object(results, 0)->keypoints[0], 55, 30);
        assert_point(dnn_results_object(results, 0)->keypoints[1], 150, 70);
    }
    g_autoptr(DnnResults) cold = decode(TYPE("heatmaps") "}", DIMS(1, 3, 4, 8), NULL);
    fixture_assert_found(cold, "");
}

static void assert_segment(const DnnResults *results, guint index, DnnBox box) {
    const DnnObject *object = dnn_results_object(results, index);
    assert_box(object->box, box.x0, box.y0, box.x1, box.y1);
    assert_box(fixture_mask_bounds(object), box.x0, box.y0, box.x1, box.y1);
}

static void test_segment(void) {
    const float scores[3][2][4] = {{{9, 9, 0, 0}, {0, 9, 0, 0}},
                                   {{0, 0, 0, 0}, {3 * LN_2, 0, 0, 0}},
                                   {{0, 0, 9, 9}, {0, 0, 9, 9}}};
    g_autoptr(DnnResults) scored = decode(TYPE("segment") "}", DIMS(1, 3, 2, 4), scores[0][0]);
    fixture_assert_found(scored, "2 1.00, 1 0.80");
    assert_segment(scored, 0, (DnnBox){80, 0, 160, 80});

    g_autoptr(DnnResults) numbered = decode(TYPE("segment") ", 'class-map': true, 'background': 4}",
                                            DIMS(1, 2, 4), FLOATS(4, 4, 4, -1, 4, 0, 0, 1e30f));
    fixture_assert_found(numbered, "0 1.00");
    assert_segment(numbered, 0, (DnnBox){40, 40, 120, 80});

    g_autoptr(DnnResults) single =
        decode(TYPE("segment") ", 'threshold': 0.7}, 'labels': ['person']", DIMS(1, 2, 4, 1),
               FLOATS(-9, 0.5f, 2 * LN_2, 2 * LN_2, -9, 0.5f, 2 * LN_2, 2 * LN_2));
    fixture_assert_found(single, "person 0.80");
    assert_segment(single, 0, (DnnBox){80, 0, 160, 80});
}

/* Only the frame's top right quarter is red, which is the transposed input's bottom left. */
static void test_transposed_input(void) {
    g_autoptr(DnnGraph) graph = fixture_graph(2, 4);
    DnnBuilder b = {.graph = graph, .name = "copy"};
    DnnTensor *copy = dnn_build_affine(&b, dnn_graph_input(graph, 0)->tensor, 2, 0);
    dnn_graph_add_output(graph, "copy", DNN_TYPE_FLOAT32, copy);
    g_autoptr(DnnModel) model = fixture_model(
        "'model': 'net', 'input': {'transpose': true}, " TYPE("raw") "}", &graph, NULL);
    DnnJob job = fixture_job(4, 2);
    job.frame.picture.planes[0][2 * 3] = job.frame.picture.planes[0][3 * 3] = 255;
    g_autoptr(DnnResults) results = fixture_run(model, &job);
    fixture_assert_found(results, "");
    const DnnRawTensor *tensor = dnn_results_tensor(results, 0);
    g_assert_cmpstr(tensor->name, ==, "copy");
    const float *values = g_bytes_get_data(tensor->values, NULL);
    for (int pixel = 0; pixel < 8; pixel++)
        assert_close(values[3 * pixel], pixel == 4 || pixel == 6 ? 2 : 0);
}

static void test_refusals(void) {
    const struct {
        const char *keys;
        DnnShape shape;
        const char *message;
    } cases[] = {
        {TYPE("classify") "}", DIMS(1, 4, 8), "*'out' 1x4x8, but*expects scores of 1xCLASSES"},
        {TYPE("classify") "}, 'labels': ['none', 'a', 'b']", DIMS(1, 2), "*3 labels*'none'*"},
        {TYPE("segment") "}", DIMS(1, 100), "*expects scores of 1xCxHxW*"},
        {TYPE("heatmaps") ", 'keypoint-count': 4}", DIMS(1, 3, 4, 8), "*at least 4 channels"},
        {TYPE("landmarks") "}", DIMS(1, 63), "*expects points of 2 values each*"},
        {TYPE("landmarks") "}", DIMS(1, 4000), "*2000 keypoints; the limit is 1024"},
        {TYPE("landmarks") ", 'point-format': ['x', 'z']}", DIMS(1, 4), "*needs both 'x' and 'y'"},
        {TYPE("raw") ", 'threshold': 1}", DIMS(1, 4), "*unknown key 'decoder.threshold'*"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(DnnGraph) graph = graph_of(cases[i].shape, NULL);
        g_autofree char *keys = g_strconcat("'model': 'net', ", cases[i].keys, NULL);
        fixture_refuses(keys, &graph, cases[i].message);
    }
}

static void test_pose_without_presence(void) {
    static const char keys[] =
        "'decoder': {'type': 'landmarks', 'point-format': ['x', 'y', 'confidence']}";
    for (int is_there = 0; is_there < 2; is_there++) {
        g_autoptr(DnnGraph) graph = fixture_graph(40, 20);
        fixture_output(graph, "points", DIMS(1, 2, 3),
                       FLOATS(4, 4, 0.05f, 8, 8, is_there ? 0.6f : 0.09f));
        g_autoptr(DnnResults) results = fixture_decode(keys, graph, 40, 20);
        g_assert_cmpuint(results->objects->len, ==, is_there);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/describers/classify", test_classify);
    g_test_add_func("/describers/point-formats", test_point_formats);
    g_test_add_func("/describers/refined-points", test_refined_points);
    g_test_add_func("/describers/heatmaps", test_heatmaps);
    g_test_add_func("/describers/segment", test_segment);
    g_test_add_func("/describers/transposed-input", test_transposed_input);
    g_test_add_func("/describers/refusals", test_refusals);
    g_test_add_func("/landmarks/without-presence", test_pose_without_presence);
    return g_test_run();
}
