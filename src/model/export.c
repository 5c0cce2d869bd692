#include "src/model/export.h"

#include <string.h>

#include "src/model/labels.h"

static char *text_of(const DnnGraph *graph, const char *key) {
    const char *value = g_hash_table_lookup(graph->metadata, key);
    return g_utf8_make_valid(value ? value : "", -1);
}

/* Appends the string that starts with the quote at `c`, and returns what follows it. */
static const char *read_string(const char *c, GString *text) {
    char quote = *c++;
    for (; *c && *c != quote; c++) {
        /* Any other escape stands for something unprintable, and stays as it is written. */
        c += *c == '\\' && (c[1] == '\\' || c[1] == quote);
        g_string_append_c(text, g_ascii_iscntrl(*c) ? ' ' : *c);
    }
    return *c ? c + 1 : c;
}

/* The names are a list, or a dictionary whose keys count up from 0. */
GPtrArray *dnn_export_labels(const DnnGraph *graph) {
    g_autofree char *names = text_of(graph, "names");
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GString) label = g_string_new(NULL);
    const char *c = names;
    while (labels->len < DNN_MAX_CLASSES && (c = strpbrk(c, "'\""))) {
        c = read_string(c, g_string_truncate(label, 0));
        bool is_key = *c == ':';
        if (!is_key)
            g_ptr_array_add(labels, (char *)g_intern_string(label->str));
    }
    return labels->len ? g_steal_pointer(&labels) : NULL;
}

bool dnn_export_pair(const DnnGraph *graph, const char *key, int pair[2]) {
    g_autofree char *text = text_of(graph, key);
    g_autoptr(GRegex) regex = g_regex_new("^.([1-9][0-9]{0,3}), *([1-9][0-9]{0,3}).$", 0, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(regex, text, 0, &match))
        return false;
    for (int i = 0; i < 2; i++) {
        g_autofree char *digits = g_match_info_fetch(match, i + 1);
        pair[i] = (int)g_ascii_strtoll(digits, NULL, 10);
    }
    return true;
}

const char *dnn_export_task(const DnnGraph *graph) {
    bool named = g_hash_table_contains(graph->metadata, "names");
    return named ? g_hash_table_lookup(graph->metadata, "task") : NULL;
}
