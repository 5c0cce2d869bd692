/* Label files as people save them. */
#include "src/vision/labels.h"
#include "tests/vision/fixture.h"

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
        {"caf\xE9\n", "*labels.txt: not UTF-8 text; save it as UTF-8"},
        {"cat\nd\x1Bog\n", "*labels.txt:2: a label may hold no control character"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;
        g_assert_null(read_joined(forms[i][0], -1, &error));
        fixture_assert_message(error, forms[i][1]);
    }
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, G_TEST_OPTION_ISOLATE_DIRS, NULL);
    g_test_add_func("/labels/forms", test_forms);
    g_test_add_func("/labels/refusals", test_refusals);
    return g_test_run();
}
