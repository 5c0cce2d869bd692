/* A network with state, whose output counts the frames that it has seen. */
#include "tests/import/files.h"
#include "tests/infer/rig.h"

static Rig *new_rig(int backend, const char *properties) {
    GString *graph =
        onnx_add_input(onnx_add_input(NULL, "x", SHAPE(1, 3, 4, 4)), "before", SHAPE(1));
    onnx_add_floats(graph, "one", SHAPE(1), (float[]){1});
    g_autoptr(GString) file =
        onnx_model(onnx_add_node(graph, onnx_node("Add", "before one", "count")), "count");
    tiny_write("count.onnx", file->str, (gssize)file->len);
    rig_write_quoted("count.json",
                     "{'version': 1, 'model': 'count.onnx', 'decoder': {'type': 'raw'}, "
                     "'state': [{'from': 'count', 'to': 'before'}]}");
    return rig_new("dnninfer model=count.json backend=%s %s", rig_backends[backend], properties);
}

static void expect_count(Rig *rig, int count) {
    g_autoptr(GstBuffer) buffer = gst_harness_pull(rig->harness);
    const float *values =
        g_bytes_get_data(dnn_results_tensor(gst_dnn_peek_results(buffer), 0)->values, NULL);
    fail_unless_equals_float(values[0], count);
}

GST_START_TEST(state_goes_from_frame_to_frame_until_a_flush) {
    g_autoptr(Rig) rig = new_rig(__i__, "");
    for (int round = 0; round < 3; round++) {
        rig_push(rig, 0, 20);
        for (int count = 1; count <= 20 - 5 * round; count++)
            expect_count(rig, count);
        rig_flush(rig);
    }
}
GST_END_TEST

GST_START_TEST(static_images_start_from_zero) {
    g_autoptr(Rig) rig = new_rig(__i__, "static-images=true");
    rig_push(rig, 0, 2);
    expect_count(rig, 1);
    expect_count(rig, 1);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, state_goes_from_frame_to_frame_until_a_flush, 0, N_BACKENDS);
    tcase_add_loop_test(cases, static_images_start_from_zero, 0, N_BACKENDS);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
