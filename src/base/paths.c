#include "src/base/paths.h"

#include "config.h"

char *dnn_download_folder(void) {
    return g_build_filename(g_get_user_data_dir(), "dnninfer", "models", NULL);
}

static void add_folder(GPtrArray *folders, const char *folder) {
    if (*folder && !g_ptr_array_find_with_equal_func(folders, folder, g_str_equal, NULL))
        g_ptr_array_add(folders, (char *)folder);
}

static char *find(const char *name, const char *first, const char *last, GError **error) {
    if (g_path_is_absolute(name)) {
        if (g_file_test(name, G_FILE_TEST_EXISTS))
            return g_strdup(name);
        g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "%s: no such file", name);
        return NULL;
    }
    const char *variable = g_getenv("DNNINFER_MODEL_PATH");
    g_auto(GStrv) listed = g_strsplit(variable ? variable : "", G_SEARCHPATH_SEPARATOR_S, -1);
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    add_folder(folders, first);
    for (char **folder = listed; *folder; folder++)
        add_folder(folders, *folder);
    add_folder(folders, last);

    for (guint i = 0; i < folders->len; i++) {
        g_autofree char *path = g_build_filename(g_ptr_array_index(folders, i), name, NULL);
        if (g_file_test(path, G_FILE_TEST_EXISTS))
            return g_canonicalize_filename(path, NULL);
    }
    g_ptr_array_add(folders, NULL);
    g_autofree char *places = g_strjoinv(", ", (char **)folders->pdata);
    g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "%s: no such file in %s", name, places);
    return NULL;
}

char *dnn_find_manifest(const char *name, GError **error) {
    g_autofree char *current = g_get_current_dir();
    char *path = find(name, current, DNN_MANIFEST_DIR, NULL);
    if (path && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return path;
    g_free(path);
    g_autofree char *with_extension = g_strconcat(name, ".json", NULL);
    g_autofree char *meant = find(with_extension, current, DNN_MANIFEST_DIR, NULL);
    if (!meant)
        return find(name, current, DNN_MANIFEST_DIR, error);
    g_set_error(error, DNN_ERROR, DNN_ERROR_NOT_FOUND, "%s: no such file; give the whole name, %s",
                name, with_extension);
    return NULL;
}

char *dnn_find_beside(const char *manifest_path, const char *name, GError **error) {
    g_autofree char *folder = g_path_get_dirname(manifest_path);
    g_autofree char *downloads = dnn_download_folder();
    return find(name, folder, downloads, error);
}
