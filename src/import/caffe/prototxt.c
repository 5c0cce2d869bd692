#include "src/import/caffe/prototxt.h"

#include <string.h>

#define MAX_DEPTH 16
#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.+-"

static DnnField *add_field(DnnField *block, const char *name, const char *value, guint line) {
    DnnField *field = g_new(DnnField, 1);
    *field =
        (DnnField){g_strdup(name), g_strdup(value),
                   g_ptr_array_new_with_free_func((GDestroyNotify)dnn_field_free), line, false};
    if (block)
        g_ptr_array_add(block->fields, field);
    return field;
}

void dnn_field_free(DnnField *field) {
    g_free(field->name);
    g_free(field->value);
    g_ptr_array_unref(field->fields);
    g_free(field);
}

static gboolean take(GScanner *scanner, int token) {
    return (int)g_scanner_peek_next_token(scanner) == token && g_scanner_get_next_token(scanner);
}

static gboolean fail_expected(GScanner *scanner, const char *expected, GError **error) {
    int token = (int)g_scanner_get_next_token(scanner);
    g_autofree char *found =
        token == G_TOKEN_STRING ? g_strdup_printf("'%.40s'", scanner->value.v_string)
        : token < 128 && g_ascii_isprint(token) ? g_strdup_printf("'%c'", token)
                                                : g_strdup(token ? "something else" : "the end");
    return dnn_fail(error, DNN_ERROR_INVALID, "line %u: found %s; expected %s", scanner->line,
                    found, expected);
}

static gboolean parse_values(GScanner *scanner, DnnField *block, const char *name, GError **error) {
    gboolean is_list = take(scanner, '[');
    if (is_list && take(scanner, ']'))
        return TRUE;
    do {
        if (!take(scanner, G_TOKEN_STRING))
            return fail_expected(scanner, "a value", error);
        add_field(block, name, scanner->value.v_string, scanner->line);
    } while (is_list && take(scanner, ','));
    return !is_list || take(scanner, ']') || fail_expected(scanner, "']'", error);
}

static gboolean parse_fields(GScanner *scanner, DnnField *root, GError **error) {
    DnnField *open[MAX_DEPTH] = {root};
    int depth = 0;
    while (depth > 0 || g_scanner_peek_next_token(scanner) != G_TOKEN_EOF) {
        if (take(scanner, ',') || take(scanner, ';'))
            continue;
        if (depth > 0 && (take(scanner, '}') || take(scanner, '>'))) {
            depth--;
            continue;
        }
        if (!take(scanner, G_TOKEN_STRING))
            return fail_expected(scanner, depth ? "a name or '}'" : "a name", error);
        g_autofree char *name = g_strdup(scanner->value.v_string);
        gboolean has_colon = take(scanner, ':');
        if (take(scanner, '{') || take(scanner, '<')) {
            if (++depth == MAX_DEPTH)
                return dnn_fail(error, DNN_ERROR_LIMIT, "line %u: blocks nest past the limit of %d",
                                scanner->line, MAX_DEPTH);
            open[depth] = add_field(open[depth - 1], name, NULL, scanner->line);
        } else if (!has_colon) {
            return fail_expected(scanner, "':' or '{'", error);
        } else if (!parse_values(scanner, open[depth], name, error)) {
            return FALSE;
        }
    }
    return TRUE;
}

DnnField *dnn_prototxt_parse(const char *text, size_t size, GError **error) {
    /* Numbers are words too, and are converted where they are used. */
    static const GScannerConfig config = {
        .cset_skip_characters = " \t\r\n",
        .cset_identifier_first = WORD_CHARACTERS,
        .cset_identifier_nth = WORD_CHARACTERS,
        .cpair_comment_single = "#\n",
        .case_sensitive = TRUE,
        .skip_comment_single = TRUE,
        .scan_identifier = TRUE,
        .scan_identifier_1char = TRUE,
        .scan_string_sq = TRUE,
        .scan_string_dq = TRUE,
        .identifier_2_string = TRUE,
        .char_2_token = TRUE,
    };
    if (memchr(text, 0, size)) {
        g_set_error(error, DNN_ERROR, DNN_ERROR_INVALID, "not UTF-8 text; save it as UTF-8");
        return NULL;
    }
    size_t mark = size >= 3 && memcmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
    g_autoptr(GScanner) scanner = g_scanner_new(&config);
    g_scanner_input_text(scanner, text + mark, (guint)(size - mark));
    g_autoptr(DnnField) root = add_field(NULL, "", NULL, 0);
    return parse_fields(scanner, root, error) ? g_steal_pointer(&root) : NULL;
}

GPtrArray *dnn_field_all(const DnnField *block, const char *name) {
    GPtrArray *found = g_ptr_array_new();
    for (guint i = 0; block && i < block->fields->len; i++) {
        DnnField *field = block->fields->pdata[i];
        if (strcmp(field->name, name) == 0) {
            field->is_read = true;
            g_ptr_array_add(found, field);
        }
    }
    return found;
}

DnnField *dnn_field_first(const DnnField *block, const char *name) {
    g_autoptr(GPtrArray) found = dnn_field_all(block, name);
    return found->len ? found->pdata[0] : NULL;
}

const char *dnn_field_text(const DnnField *block, const char *name, const char *fallback) {
    const DnnField *field = dnn_field_first(block, name);
    return field && field->value ? field->value : fallback;
}

static float to_number(DnnBuilder *b, const DnnField *field) {
    const char *text = field->value ? field->value : "{";
    if (g_ascii_strcasecmp(text, "true") == 0)
        return 1;
    if (g_ascii_strcasecmp(text, "false") == 0)
        return 0;
    char *end;
    double number = g_ascii_strtod(text, &end);
    if (end == text || (*end && g_ascii_strcasecmp(end, "f") != 0))
        dnn_build_fail(b, DNN_ERROR_INVALID, "line %u: %s is '%s'; expected a number", field->line,
                       field->name, text);
    return (float)number;
}

DnnTensor *dnn_field_list(DnnBuilder *b, const DnnField *block, const char *name) {
    g_autoptr(GPtrArray) found = dnn_field_all(block, name);
    DnnTensor *list =
        found->len ? dnn_build_constant(b, &(DnnShape){1, {(int)found->len}}, NULL) : NULL;
    for (guint i = 0; list && i < found->len && !b->error; i++)
        list->data[i] = to_number(b, found->pdata[i]);
    return list;
}

float dnn_field_float(DnnBuilder *b, const DnnField *block, const char *name, float fallback) {
    return dnn_list_float(dnn_field_list(b, block, name), 0, fallback);
}

int dnn_field_int(DnnBuilder *b, const DnnField *block, const char *name, int fallback) {
    return dnn_list_int(dnn_field_list(b, block, name), 0, fallback);
}

int dnn_field_choice(DnnBuilder *b, const DnnField *block, const char *name,
                     const char *const *words, int fallback) {
    const char *text = dnn_field_text(block, name, words[fallback]);
    for (int i = 0; words[i]; i++)
        if (strcmp(text, words[i]) == 0 || (text[0] == '0' + i && !text[1]))
            return i;
    dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "%s: %s", name, text);
    return fallback;
}
