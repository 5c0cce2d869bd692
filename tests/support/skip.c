#include "tests/support/skip.h"

#include <glib.h>

#define SKIPPED 77

static gboolean is_required(const char *need) {
    const char *list = g_getenv("DNNINFER_TEST_REQUIRE");
    g_auto(GStrv) needs = g_strsplit_set(list ? list : "", ", ", -1);
    return g_strv_contains((const char *const *)needs, need);
}

void test_skip(const char *need, const char *reason) {
    g_autofree char *text = g_strdup_printf("needs %s: %s", need, reason);
    if (!is_required(need)) {
        g_test_skip(text);
        return;
    }
    g_test_message("DNNINFER_TEST_REQUIRE allows no skip, but it %s", text);
    g_test_fail();
}

int test_skip_program(const char *need, const char *reason) {
    g_print("%s needs %s: %s\n",
            is_required(need) ? "DNNINFER_TEST_REQUIRE allows no skip, but it" : "# SKIP", need,
            reason);
    return is_required(need) ? 1 : SKIPPED;
}
