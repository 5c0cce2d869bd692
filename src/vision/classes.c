#include "src/vision/classes.h"

GPtrArray *dnn_classes_parse(const char *list) {
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    GPtrArray *classes = g_ptr_array_new();
    for (char **name = names; *name; name++)
        if (*g_strstrip(*name))
            g_ptr_array_add(classes, (char *)g_intern_string(*name));
    return classes;
}
