/* Label files as people save them. */
#include "src/model/labels.h"
#include "tests/model/fixture.h"

static char *read_joined(const char *bytes, gssize length, GError **error) {
    g_autofree char *path = fixture_file("labels.txt", bytes, length);
    g_autoptr(GPtrArray) labels = dnn_labels_read(path, error);
    if (!labels)
        return NULL;
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < labels->len; i++)
        g_string_append_printf(text, "%s|", dnn_labels_get(labels, (int)i));
    return g_string_free(text, FALSE);
}

static void test_forms(void) {
    static const char *const forms[][2] = {
        {"cat\ntraffic light\n", "cat|traffic light|"},
        {"cat\r\ntraffic light\r\n\r\n\r\n", "cat|traffic light|"},
        {"cat\rtraffic light", "cat|traffic light|"},
        {"\xEF\xBB\xBF"
         "cat\ntraffic light",
         "cat|traffic light|"},
        {"  cat \t\ntraffic\tlight\n", "cat|traffic light|"},
        {"\ncat\n\ndog\n", "0|cat|2|dog|"},
        {"\"a\"\n<b>\n猫\n", "\"a\"|<b>|猫|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *found = read_joined(forms[i][0], -1, NULL);
        g_assert_cmpstr(found, ==, forms[i][1]);
    }
    g_autofree char *wide = read_joined("\xFF\xFE\xE9\0\n\0z\0", 8, NULL);
    g_assert_cmpstr(wide, ==, "é|z|");
}

static void test_refusals(void) {
    static const char *const forms[][2] = {
        {" \r\n", "*labels.txt: the file is empty*"},
        {"\xF7\xBF\xBF\xBF\n", "*labels.txt: not UTF-8 text*"},
        {"caf\xE9\n", "*labels.txt: not UTF-8 text; save it as UTF-8"},
        {"\n<!DOCTYPE html>\n<html>\n", "*labels.txt: this is an HTML page*download the raw file"},
        {"version https://git-lfs.github.com/spec/v1\n", "*labels.txt: this is a Git LFS pointer*"},
        {"{\\rtf1\\ansi\ncat\\\n}", "*labels.txt: this is rich text*"},
        {"cat\nd\x1Bog\n", "*labels.txt:2: a label may hold no control character"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(read_joined(forms[i][0], -1, &error));
        fixture_assert_message(error, forms[i][1]);
    }
}

static void test_limit(void) {
    g_autoptr(GError) error = NULL;
    g_autofree char *text = g_strnfill(DNN_MAX_CLASSES + 1, '\n');
    text[DNN_MAX_CLASSES] = 'z';
    g_autofree char *most = read_joined(text + 1, -1, NULL);
    g_assert_true(g_str_has_suffix(most, "|65534|z|"));
    g_assert_null(read_joined(text, -1, &error));
    fixture_assert_message(error, "*labels.txt: past the limit of 65536 labels");
}

/* The filter finds each name of a file from Windows, and the results carry it as it was typed. */
static void test_names_match(void) {
    static const char *const names[] = {"traffic light", "\"a\"", "<b>", "猫"};
    g_autofree char *path =
        fixture_file("mes noms é.TXT", "\xEF\xBB\xBFtraffic light\r\n\"a\"\r\n<b>\r\n猫", -1);
    g_autofree char *keys =
        g_strdup_printf("'model': 'net', 'decoder': {'type': 'boxes'}, 'labels': '%s'", path);
    g_autoptr(DnnGraph) graph = fixture_graph(8, 8);
    fixture_output(graph, "boxes", DIMS(1, 1, 4), FLOATS(0, 0, 8, 8));
    fixture_output(graph, "scores", DIMS(1, 1, 4), FLOATS(1, 1, 1, 1));
    g_autoptr(DnnModel) model = fixture_model(keys, &graph, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autoptr(DnnClassFilter) classes = NULL;
        g_assert_true(dnn_model_parse_classes(model, names[i], &classes, NULL));
        DnnJob job = fixture_job(8, 8);
        job.classes = classes;
        g_autoptr(DnnResults) results = fixture_run(model, &job);
        g_autofree char *expected = g_strconcat(names[i], " 1.00", NULL);
        fixture_assert_found(results, expected);
    }
    g_free(fixture_file("mes noms é.TXT", "one\r\ntwo\r\nthree\r\n\r\n", -1));
    fixture_refuses(keys, &graph, "*é.TXT has 3 labels, but net has 4 classes");
}

/* A network with four scores, all 1. `more` goes into the decoder. */
static DnnModel *four_scores(const char *lines, const char *more, GError **error) {
    g_autofree char *path = fixture_file("labels.txt", lines, -1);
    g_autofree char *keys =
        g_strdup_printf("'model': 'net', 'decoder': {'type': 'boxes', 'activation': 'none', 'nms': "
                        "'none' %s}, 'labels': '%s'",
                        more, path);
    g_autoptr(DnnGraph) graph = fixture_graph(8, 8);
    fixture_output(graph, "boxes", DIMS(1, 1, 4), FLOATS(0, 0, 8, 8));
    fixture_output(graph, "scores", DIMS(1, 1, 4), FLOATS(1, 1, 1, 1));
    return fixture_model(keys, &graph, error);
}

static void assert_kept(DnnModel *model, const char *list, const char *expected) {
    g_autoptr(DnnClassFilter) classes = NULL;
    g_autoptr(GError) error = NULL;
    dnn_model_parse_classes(model, list, &classes, &error);
    g_assert_no_error(error);
    DnnJob job = fixture_job(8, 8);
    job.classes = classes;
    g_autoptr(DnnResults) results = fixture_run(model, &job);
    g_autoptr(GString) found = g_string_new(NULL);
    for (guint i = 0; i < results->objects->len; i++)
        g_string_append_printf(found, "%s|", dnn_results_object(results, i)->label);
    g_assert_cmpstr(found->str, ==, expected);
}

static void test_numbered_lines(void) {
    static const char *const files[][3] = {
        {"0  cat\n1  dog\n2  cow\n3  sea lion\n", "", "cat|dog|cow|sea lion|"},
        {"0 cat\r\n\r\n3\t20 km/h\r\n", "", "cat|1|2|20 km/h|"},
        {"1: dog\n2: cow\n", "", "0|dog|cow|3|"},
        {"0,cat\n1,dog\n", "", "cat|dog|2|3|"},
        {"1 cat\n3 cow\n", ", 'background': 0", "cat|1|cow|"},
        {"0 none\n1 cat\n2 dog\n3 cow\n", ", 'background': 0", "cat|dog|cow|"},
        {"0 cat\n1 dog\n2 cow\n", ", 'background': 0", "cat|dog|cow|"},
        {"0  cat\n1  dog\n", ", 'class-thresholds': {'1  dog': 1}", "cat|dog|2|3|"},
        /* These are names. */
        {"20 km/h\n30 km/h\n50 km/h\n70 km/h\n", "", "20 km/h|30 km/h|50 km/h|70 km/h|"},
        {"0 euro\n1 euro\n2 euro\n3 euro\n", "", "0 euro|1 euro|2 euro|3 euro|"},
        {"1 a\n2 b\n3 c\n4 d\n", "", "1 a|2 b|3 c|4 d|"},
        {"0 a\n2 b\n1 c\n3 d\n", "", "0 a|2 b|1 c|3 d|"},
        {"0 a\n1 b\nc\n3 d\n", "", "0 a|1 b|c|3 d|"},
        {"0.5 l\n1.5 l\n2.5 m\n3.5 n\n", "", "0.5 l|1.5 l|2.5 m|3.5 n|"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(GError) error = NULL;
        g_autoptr(DnnModel) model = four_scores(files[i][0], files[i][1], &error);
        g_assert_no_error(error);
        assert_kept(model, NULL, files[i][2]);
    }
}

static void test_class_lists(void) {
    g_autoptr(DnnModel) model = four_scores("Person\n3\ntench, Tinca tinca\nÉlan\n", "", NULL);
    assert_kept(model, "person", "Person|");
    assert_kept(model, "éLAN, PERSON", "Person|Élan|");
    assert_kept(model, "0,2", "Person|tench, Tinca tinca|");
    assert_kept(model, "3", "3|");
    assert_kept(model, "tench,tinca tinca,Élan", "tench, Tinca tinca|Élan|");
    g_autoptr(DnnModel) nested = four_scores("car\nred\ncar, red\nCar\n", "", NULL);
    assert_kept(nested, "car, red", "car|red|");
    assert_kept(nested, "Car", "Car|");

    static const char *const refusals[][2] = {
        {"persn", "*the nearest is 'Person'*"},
        {"tench", "*the nearest is 'tench, Tinca tinca'*"},
        {"4", "*has no class '4'; *; the classes are Person, 3, *"}};
    for (size_t i = 0; i < G_N_ELEMENTS(refusals); i++) {
        g_autoptr(GError) error = NULL;
        DnnClassFilter *filter = NULL;
        g_assert_false(dnn_model_parse_classes(model, refusals[i][0], &filter, &error));
        fixture_assert_message(error, refusals[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/labels/forms", test_forms);
    g_test_add_func("/labels/refusals", test_refusals);
    g_test_add_func("/labels/limit", test_limit);
    g_test_add_func("/labels/names-match", test_names_match);
    g_test_add_func("/labels/numbered-lines", test_numbered_lines);
    g_test_add_func("/labels/class-lists", test_class_lists);
    return g_test_run();
}
