/* dnntool's inspect, run and bench, as a user calls them. */
#include <gio/gio.h>
#include <json-glib/json-glib.h>
#include <string.h>

#include "tests/import/files.h"

/* Runs dnntool in the test's folder, checks its status and returns all that it printed. */
static char *call(int expected_status, const char *arguments) {
    g_autofree char *line = g_strconcat("dnntool ", arguments, NULL);
    g_auto(GStrv) argv = g_strsplit(line, " ", -1);
    g_free(argv[0]);
    argv[0] = g_strdup(DNNTOOL);
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE | G_SUBPROCESS_FLAGS_STDERR_MERGE);
    g_subprocess_launcher_set_cwd(launcher, g_get_user_data_dir());
    g_autoptr(GSubprocess) process =
        g_subprocess_launcher_spawnv(launcher, (const char *const *)argv, NULL);
    g_autoptr(GBytes) output = NULL;
    g_assert_true(g_subprocess_communicate(process, NULL, NULL, &output, NULL, NULL));
    char *text = g_utf8_make_valid(g_bytes_get_size(output) ? g_bytes_get_data(output, NULL) : "",
                                   (gssize)g_bytes_get_size(output));
    if (g_subprocess_get_status(process) != expected_status << 8)
        g_error("'%s' ended with %#x: %s", line, g_subprocess_get_status(process), text);
    return text;
}

static void assert_prints(int status, const char *arguments, const char *words) {
    g_autofree char *output = call(status, arguments);
    if (!strstr(output, words))
        g_assert_cmpstr(output, ==, words);
}

static void save_array(const char *header, const void *values, size_t size) {
    GString *file = g_string_new_len("\x93NUMPY\1\0\0\0", 10);
    file->str[8] = (char)strlen(header);
    file_save("x.npy", g_string_append_len(g_string_append(file, header), values, (gssize)size));
}

static void assert_wrote(const char *header, const void *values, size_t size) {
    const size_t header_size = 128;
    g_autofree char *path = g_build_filename(g_get_user_data_dir(), "out", "0.npy", NULL);
    g_autofree char *file = NULL;
    gsize length;
    g_assert_true(g_file_get_contents(path, &file, &length, NULL));
    g_assert_cmpmem(file, 10, "\x93NUMPY\1\0\x76\0", 10);
    g_assert_true(g_str_has_prefix(file + 10, header));
    g_assert_cmpmem(file + header_size, length - header_size, values, size);
}

#define RUN "run model --backend cpu --input x.npy --output-dir out"

static void test_run(void) {
    const char *header = "{'descr': '<f4', 'fortran_order': False, 'shape': (1, 1, 1, 2, ), }";
    const float expected[] = {1, 6};
    file_save("model", onnx_sample_model());
    save_array("{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3, 1, 2), }\n",
               (float[]){1, 4, 9, 9, 2, 3}, 24);
    g_free(call(0, RUN));
    assert_wrote(header, expected, sizeof expected);

    save_array("{'descr': '|u1', 'fortran_order': True, 'shape': (1, 3, 1, 2), }\n",
               (guint8[]){4, 9, 3, 1, 9, 2}, 6);
    g_free(call(0, RUN));
    assert_wrote(header, (float[]){6, 1}, sizeof expected);
}

/* The model adds 1, and its output counts in halves from -5. */
static void test_run_quantized(void) {
    enum { UINT8 = 3, ADD = 0 };
    const TfliteTensor tensors[3] = {{.shape = {2, {1, 3}}},
                                     {.data = &(float){1}, .size = sizeof(float)},
                                     {UINT8, .scale = 0.5f, .zero_point = 10}};
    file_save("model", tflite_model(tensors, (int[]){ADD}, 1, (int[4]){0}));
    save_array("{'descr': '<f8', 'fortran_order': False, 'shape': (1, 3), }\n",
               (double[]){-50, 1.4, 500}, 24);
    g_free(call(0, RUN));
    assert_wrote("{'descr': '|u1', 'fortran_order': False, 'shape': (1, 3, ), }",
                 (guint8[]){0, 15, 255}, 3);
}

static void test_bad_arrays(void) {
    const float values[6] = {0};
    file_save("model", onnx_sample_model());
    assert_prints(1, RUN, "x.npy: No such file");
    file_save("x.npy", g_string_new("1, 2, 3, 4, 5, 6"));
    assert_prints(1, RUN, "not a NumPy .npy file");
    save_array("{'descr': '<f4', 'fortran_order': False, 'shape': (1, 3, 1, 2), }\n", values, 20);
    assert_prints(1, RUN, "20 bytes of values; expected 24");
    save_array("{'descr': '>f4', 'fortran_order': False, 'shape': (1, 3, 1, 2), }\n", values, 24);
    assert_prints(1, RUN, "the type is '>f4'");
    save_array("{'descr': '<f4', 'fortran_order': False, 'shape': (6,), }\n", values, 24);
    assert_prints(1, RUN, "given as 6; the model takes ?x3x?x?");
}

static void test_inspect(void) {
    file_save("model", onnx_sample_model());
    assert_prints(0, "inspect model --shape 1x3x10x20", "y  float32  1x1x10x20");
    assert_prints(0, "inspect --shape 1x3x10x20 -- model", "Multiply-adds: 0.0 M (600)");
    assert_prints(1, "inspect model", "--shape");
    assert_prints(1, "inspect absent.onnx", "absent.onnx: No such file");
}

static void test_bench(void) {
    file_save("model", onnx_sample_model());
    g_autofree char *output =
        call(0, "bench model --shape 1x3x64x64 --backend cpu --threads 1 --runs 3 --json --layers");
    g_autoptr(JsonNode) root = json_from_string(output, NULL);
    JsonObject *report = json_node_get_object(root);
    g_assert_cmpfloat(json_object_get_double_member(report, "median_ms"), >, 0);
    g_assert_cmpstr(json_object_get_string_member(report, "backend"), ==, "cpu");
    g_assert_nonnull(json_object_get_string_member(report, "device"));
    g_assert_cmpint(json_object_get_int_member(report, "runs"), ==, 3);
    JsonObject *layer =
        json_array_get_object_element(json_object_get_array_member(report, "layers"), 0);
    g_assert_cmpint(json_object_get_int_member(layer, "multiply_adds"), ==, 3 * 64 * 64);
    assert_prints(0, "bench model --shape 1x3x8x8 --backend cpu --runs 1 --low-memory --layers",
                  "GMAC/s");
}

static void test_bench_batch(void) {
    file_save("model", onnx_sample_model());
    g_autofree char *output =
        call(0, "bench model --shape 1x3x8x8 --backend cpu --batch 5 --runs 1 --json --layers");
    g_autoptr(JsonNode) root = json_from_string(output, NULL);
    JsonObject *report = json_node_get_object(root);
    g_assert_cmpint(json_object_get_int_member(report, "batch"), ==, 5);
    JsonObject *layer =
        json_array_get_object_element(json_object_get_array_member(report, "layers"), 0);
    g_assert_cmpint(json_object_get_int_member(layer, "multiply_adds"), ==, 5 * 3 * 8 * 8);
}

static void test_wrong_calls(void) {
    static const char *const calls[][2] = {
        {"dance", "no command 'dance'"},
        {"inspect", "found 0 arguments; expected 1"},
        {"inspect model --shape 1x0", "--shape is '1x0'"},
        {"bench model --backend tpu", "expected auto, opencl or cpu"},
        {"bench model --threads -1", "--threads is '-1'"},
        {"bench model --batch 0", "--batch is '0'; expected 1 to 64"},
        {"tune model --batch 65", "--batch is '65'; expected 1 to 64"},
        {"bench model --fast", "--fast"},
        {"run model --input x.npy", "--output-dir is missing"},
    };
    file_save("model", onnx_sample_model());
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        assert_prints(2, calls[i][0], calls[i][1]);
    assert_prints(0, "--help", "inspect");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/dnntool/run", test_run);
    g_test_add_func("/dnntool/run-quantized", test_run_quantized);
    g_test_add_func("/dnntool/bad-arrays", test_bad_arrays);
    g_test_add_func("/dnntool/inspect", test_inspect);
    g_test_add_func("/dnntool/bench", test_bench);
    g_test_add_func("/dnntool/bench-batch", test_bench_batch);
    g_test_add_func("/dnntool/wrong-calls", test_wrong_calls);
    return g_test_run();
}
