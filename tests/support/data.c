#include "tests/support/data.h"

#include <glib.h>

char *test_data_path(const char *relative) {
    const char *folder = g_getenv("DNNINFER_TEST_DATA");
    return folder && *folder ? g_build_filename(folder, relative, NULL) : NULL;
}
