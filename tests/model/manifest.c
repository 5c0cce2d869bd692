/* Reading manifests: defaults, files as people save them, and what each mistake is told. */
#include "src/base/paths.h"
#include "src/base/text.h"
#include "tests/model/fixture.h"

#define PLAIN "'version': 1, 'model': 'a.onnx', 'decoder': {'type': 'landmarks'}"
#define FINDER "{'name': 'a', 'model': 'a', 'decoder': {'type': 'ssd', 'anchors': [{'stride': 8}]}"
#define SECOND(keys)                                                                               \
    "{'version': 1, 'stages': [" FINDER                                                            \
    "}, {'model': 'b', 'decoder': {'type': 'landmarks'}, " keys "}]}"

static const struct {
    const char *text, *message;
} mistakes[] = {
    {"", "m.json: the file is empty*"},
    {"<!DOCTYPE html>", "m.json: this is an HTML*"},
    {"[1]", "m.json: it does not start with {*"},
    {"{" PLAIN ",\n}", "m.json:1:*trailing comma*"},
    {"{" PLAIN ",\n'labels': ['a',\n]}", "m.json:2:*trailing comma*"},
    {"{" PLAIN ",\n'model': 'b'}", "m.json:2: 'model' is given twice"},
    {"{\n// note\n" PLAIN "}", "m.json:2: JSON has no comments"},
    {"\n# note\n{" PLAIN "}", "m.json:2: JSON has no comments"},
    {"{" PLAIN ",\n“labels”: []}", "m.json:2: U+201C stands outside quotes*"},
    {"{'version': 1,\n'model': 'C:\\models\\a.onnx'}", "m.json:2: JSON has no such escape*"},
    {"{'\\777': 1}", "m.json:1: JSON has no such escape*"},
    {"{'model': 'a\\u0000b'}", "m.json:1: JSON has no such escape*"},
    {"{'model': '\\ud800\\u0041'}", "m.json:1: JSON has no such escape*"},
    {"{'\\udc00': 1}", "m.json:1: JSON has no such escape*"},
    {"{'\\ud83d\\ude00\\u00e9\\/': 1, " PLAIN "}", "*unknown key '😀é/'*"},
    {"{" PLAIN, "m.json:*"},
    {"{'左手の人差し指と親指でつまむジェスチャー' 1}", "m.json:1:*左手の*"},
    {"{" PLAIN "} {'version': 2}", "m.json:1: *after the closing }*"},
    {"{'model': 'a', 'decoder': {'type': 'landmarks'}}", "m.json: 'version' is missing"},
    {"{'version': 2, 'new': 1}", "m.json: 'version' is 2; this release reads up to 1"},
    {"{'version': 1, 'decoder': {'type': 'landmarks'}}", "m.json: 'model' is missing"},
    {"{'version': 1, 'modle': 'a'}", "*unknown key 'modle'; the nearest known key is 'model'"},
    {"{" PLAIN ", 'input': {'Resize': 'crop'}}", "*'input.Resize'; the nearest*is 'resize'"},
    {"{'version': 1, 'model': 'a', 'decoder': {'type': 'landmarks', 'treshold': 1}}",
     "*'decoder.treshold'; the nearest known key is 'threshold'"},
    {"{'version': 1, 'model': 'a', 'decoder': {'type': 'yolo', 'strides': 1}}",
     "*'decoder.type' is 'yolo'; expected one of *ssd*"},
    {"{'version': 1, 'model': 'a', 'decoder': {'type': 'landmarks', 'threshold': 50}}",
     "*'decoder.threshold' is 50; expected a number from 0 to 1"},
    {"{'version': 1, 'model': 'a', 'decoder': {'type': 'landmarks', 'threshold': '0,5'}}",
     "*'decoder.threshold' is '0,5'; expected a number*"},
    {"{'version': 1, 'model': 'a\\new', 'decoder': {'type': 'landmarks'}}",
     "*'model' is *without control characters*"},
    {"{'version': 1, 'model': 'a', 'decoder': {'type': 'yolov8', 'max-detections': 10001}}",
     "*'decoder.max-detections' is 10001; expected a whole number from 1 to 10000"},
    {"{" PLAIN ", 'input': 3}", "*'input' is 3; expected an object"},
    {"{" PLAIN ", 'input': {'mean': [1, 2]}}", "*'input.mean' has 2 numbers; expected 1 or 3"},
    {"{" PLAIN ", 'input': {'std': [1, 0, 1]}}", "*'input.std' holds a zero*"},
    {"{" PLAIN ", 'input': {'size': [64]}}", "*'input.size' is [64]; expected an array of 2 *"},
    {"{" PLAIN ", 'input': {'size': [64, 99999]}}", "*is 99999; expected * from 1 to 16384"},
    {"{" PLAIN ", 'labels': ['a', 1]}", "*'labels' is 1; expected text"},
    {"{" PLAIN ", 'source': {'url': 'u', 'sha256': 'abc'}}", "*expected 64 hexadecimal digits"},
    {"{" PLAIN ", 'keypoints': {'names': ['a', 'b'], 'bones': [{'points': [0, 2]}]}}",
     "*'keypoints.bones[0].points' is 2; expected a whole number from 0 to 1"},
    {"{'version': 1, 'stages': [{}, {}, {}, {}, {}, {}, {}, {}, {}]}", "*array of 1 to 8 objects"},
    {SECOND("'name': 'a'"), "*'stages[1].name' is 'a', as an earlier stage*"},
    {SECOND("'name': 'keypoints'"), "*which the results use for something else"},
    {SECOND("'name': 'b', 'region': {'from': 'b'}"), "*expected the name of an earlier stage"},
    {SECOND("'name': 'b', 'region': {'scale': 2}"), "*'stages[1].region.from' is missing"},
    {"{" PLAIN ", 'region': {'result': 'replace'}}", "*'region.result' is replace, which needs*"},
    {"{" PLAIN ", 'name': 'mask'}", "*which the results use for something else"},
    {SECOND("'name': 'b', 'region': {'from': 'a'}, 'track': {}"), "*'stages[1].track' needs*"},
};

static DnnManifest *parse(const char *quoted, GError **error) {
    g_autofree char *text = fixture_json(quoted);
    return dnn_manifest_parse("m.json", text, error);
}

static void test_mistakes(void) {
    for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++) {
        g_autoptr(GError) error = NULL;
        g_test_message("%s", mistakes[i].message);
        g_assert_null(parse(mistakes[i].text, &error));
        fixture_assert_message(error, mistakes[i].message);
    }
}

static void test_input(void) {
    g_autoptr(DnnManifest) plain = parse("{" PLAIN "}", NULL);
    const DnnInputRule *input = &plain->stages[0].input;
    g_assert_true(input->fit == DNN_FIT_STRETCH && input->order == DNN_ORDER_RGB);
    g_assert_false(input->normalizes || input->top_left);

    g_autoptr(DnnManifest) full =
        parse("{" PLAIN ", 'input': {'resize': 'LetterBox', 'order': 'BGR', 'std': [2]}}", NULL);
    input = &full->stages[0].input;
    g_assert_true(input->fit == DNN_FIT_LETTERBOX && input->border == DNN_BORDER_FILL);
    g_assert_true(input->order == DNN_ORDER_BGR && input->normalizes);
    g_assert_cmpfloat(input->std[2], ==, 2);
}

static void test_limits(void) {
    g_autoptr(GError) error = NULL;
    g_autofree char *brackets = g_strnfill(100000, '[');
    g_autofree char *deep = g_strconcat("{'a': ", brackets, NULL);
    g_assert_null(parse(deep, &error));
    fixture_assert_message(error, "m.json:1: nested more than 32 deep");
    g_clear_error(&error);

    g_autofree char *spaces = g_strnfill(DNN_MAX_TEXT_BYTES + 1, ' ');
    g_autofree char *path = fixture_file("large.json", spaces, -1);
    g_assert_null(dnn_manifest_load(path, &error));
    g_assert_error(error, DNN_ERROR, DNN_ERROR_LIMIT);
}

static void test_as_saved(void) {
    g_autofree char *text =
        fixture_json("\xEF\xBB\xBF{\r\n\t" PLAIN ", 'labels': ['é']\r\n}\r\n\r\n");
    gsize size = 0;
    g_autofree char *wide = g_convert(text, -1, "UTF-16LE", "UTF-8", NULL, &size, NULL);
    g_auto(GStrv) paths = g_new0(char *, 3);
    paths[0] = fixture_file("mes modèles/A.JSON", text, -1);
    paths[1] = fixture_file("wide.json", wide, (gssize)size);
    for (char **path = paths; *path; path++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(DnnManifest) manifest = dnn_manifest_load(*path, &error);
        g_assert_no_error(error);
        g_assert_cmpstr(g_ptr_array_index(manifest->stages[0].labels, 0), ==, "é");
    }
}

static void test_search_order(void) {
    g_autofree char *manifest = fixture_file("own/m.json", "", 0);
    g_autofree char *listed = fixture_file("listed/w.onnx", "", 0);
    g_autofree char *folder = g_path_get_dirname(listed);
    g_autofree char *variable = g_strconcat("/absent::/absent:", folder, NULL);
    g_setenv("DNNINFER_MODEL_PATH", variable, TRUE);
    g_autofree char *far = dnn_find_beside(manifest, "w.onnx", NULL);
    g_assert_cmpstr(far, ==, listed);
    g_autofree char *beside = fixture_file("own/w.onnx", "", 0);
    g_autofree char *near = dnn_find_beside(manifest, "w.onnx", NULL);
    g_assert_cmpstr(near, ==, beside);

    g_autoptr(GError) error = NULL;
    g_assert_null(dnn_find_beside(manifest, "x.onnx", &error));
    fixture_assert_message(error, "x.onnx: no such file in */own, /absent, */listed, */models");
    g_assert_null(strstr(error->message, "/absent, /absent"));
}

static void test_shipped(void) {
    g_autoptr(GDir) folder = g_dir_open(MODELS_FOLDER, 0, NULL);
    int count = 0;
    for (const char *name; (name = g_dir_read_name(folder));) {
        if (!g_str_has_suffix(name, ".json"))
            continue;
        g_autoptr(GError) error = NULL;
        g_autofree char *path = g_build_filename(MODELS_FOLDER, name, NULL);
        g_autoptr(DnnManifest) manifest = dnn_manifest_load(path, &error);
        g_assert_no_error(error);
        count++;
    }
    g_assert_cmpint(count, >=, 2);
}

static void test_missing_weights(void) {
    g_autoptr(GError) error = NULL;
    g_setenv("DNNINFER_MODEL_PATH", MODELS_FOLDER, TRUE);
    g_assert_null(dnn_model_load("hand.json", NULL, &error));
    fixture_assert_message(error, "*palm_detection_full.tflite: no such*dnntool fetch hand.json");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/manifest/mistakes", test_mistakes);
    g_test_add_func("/manifest/input", test_input);
    g_test_add_func("/manifest/limits", test_limits);
    g_test_add_func("/manifest/as-saved", test_as_saved);
    g_test_add_func("/manifest/search-order", test_search_order);
    g_test_add_func("/manifest/shipped", test_shipped);
    g_test_add_func("/manifest/missing-weights", test_missing_weights);
    return g_test_run();
}
