/* Einsum, as transpositions, sums and one batched product for each pair of operands. */
#include "src/import/onnx/onnx.h"

#include <string.h>

/* The axes of an ellipsis get the last of these, so that they meet as in a broadcast. */
static const char ellipsis_labels[] = "543210";

typedef struct {
    DnnTensor *tensor;
    char labels[DNN_MAX_RANK + 1];
} Term;

static bool has_label(const char *labels, char label) {
    return strchr(labels, label) != NULL;
}

/* `n_unnamed` is how many axes an ellipsis stands for. */
static void set_labels(DnnBuilder *b, Term *term, const char *text, int n_unnamed) {
    g_autoptr(GString) labels = g_string_new(text);
    g_string_replace(labels, "...",
                     ellipsis_labels + DNN_MAX_RANK - CLAMP(n_unnamed, 0, DNN_MAX_RANK), 1);
    dnn_lower_rank(b, labels->len);
    for (const char *c = labels->str; *c && !b->error; c++)
        if (!g_ascii_isalnum(*c) || has_label(c + 1, *c))
            dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "the term '%.20s'", text);
    g_strlcpy(term->labels, b->error ? "" : labels->str, sizeof term->labels);
}

static int size_of(const Term *term, char label) {
    const char *at = strchr(term->labels, label);
    return at ? term->tensor->shape.dims[at - term->labels] : 1;
}

/* Sums over the axes whose labels are not `wanted`. */
static Term keep_only(DnnBuilder *b, Term term, const char *wanted) {
    Term kept = {0};
    unsigned axes = 0;
    for (int i = 0, n = 0; term.labels[i]; i++) {
        if (has_label(wanted, term.labels[i]))
            kept.labels[n++] = term.labels[i];
        else
            axes |= 1u << i;
    }
    kept.tensor = dnn_lower_reduce(b, DNN_LOWER_SUM, term.tensor, axes, false);
    return kept;
}

/* `order` has the term's labels, each once. */
static DnnTensor *arrange(DnnBuilder *b, const Term *term, const char *order) {
    int permutation[DNN_MAX_RANK] = {0};
    for (int i = 0; order[i] && !b->error; i++) {
        const char *at = strchr(term->labels, order[i]);
        if (!at)
            return dnn_build_fail(b, DNN_ERROR_INVALID, "no input has the axis '%c'", order[i]);
        permutation[i] = (int)(at - term->labels);
    }
    return b->error ? term->tensor : dnn_build_transpose(b, term->tensor, permutation);
}

typedef enum { BATCH, ROWS, SUMMED, COLUMNS, N_ROLES } Role;

/* As [batch axes..., first, second], with an axis of size 1 repeated where the other term is
 * longer. */
static DnnTensor *as_matrices(DnnBuilder *b, const Term *term, const Term *other,
                              char roles[N_ROLES][DNN_MAX_RANK + 1], Role first) {
    g_autofree char *order = g_strconcat(roles[BATCH], roles[first], roles[first + 1], NULL);
    DnnShape shape = {.rank = (int)strlen(order)};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = has_label(roles[SUMMED], order[i]) ? size_of(other, order[i]) : 1;
    int start = (int)strlen(roles[BATCH]), middle = start + (int)strlen(roles[first]);
    DnnTensor *x = dnn_build_expand(b, arrange(b, term, order), shape);
    if (b->error)
        return x;
    x = dnn_lower_merge(b, x, middle, shape.rank);
    return b->error ? x : dnn_lower_merge(b, x, start, middle);
}

static void append_label(char *labels, char label) {
    labels[strlen(labels)] = label;
}

/* `wanted` has the labels that later terms or the result need. */
static Term multiply(DnnBuilder *b, Term x, Term y, const char *wanted) {
    g_autofree char *for_x = g_strconcat(wanted, y.labels, NULL),
                    *for_y = g_strconcat(wanted, x.labels, NULL);
    x = keep_only(b, x, for_x);
    y = keep_only(b, y, for_y);
    char roles[N_ROLES][DNN_MAX_RANK + 1] = {{0}};
    for (const char *c = x.labels; *c; c++)
        append_label(roles[!has_label(y.labels, *c) ? ROWS
                           : has_label(wanted, *c)  ? BATCH
                                                    : SUMMED],
                     *c);
    for (const char *c = y.labels; *c; c++)
        if (!has_label(x.labels, *c))
            append_label(roles[COLUMNS], *c);
    g_autofree char *labels = g_strconcat(roles[BATCH], roles[ROWS], roles[COLUMNS], NULL);
    Term result = {dnn_lower_matmul(b, as_matrices(b, &x, &y, roles, ROWS),
                                    as_matrices(b, &y, &x, roles, SUMMED)),
                   ""};
    set_labels(b, &result, labels, 0);
    DnnShape shape = {.rank = (int)strlen(result.labels)};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = MAX(size_of(&x, labels[i]), size_of(&y, labels[i]));
    result.tensor = dnn_build_reshape(b, result.tensor, &shape);
    return result;
}

/* Without an arrow, the result has the ellipsis and then the letters that occur once, in order. */
static char *implied_result(const char *inputs) {
    GString *labels = g_string_new("...");
    for (int c = 'A'; c <= 'z'; c++)
        if (g_ascii_isalpha(c) && strchr(inputs, c) && strchr(inputs, c) == strrchr(inputs, c))
            g_string_append_c(labels, (char)c);
    return g_string_free(labels, FALSE);
}

DnnTensor *dnn_onnx_read_einsum(DnnOnnxNode *node) {
    DnnBuilder *b = node->b;
    g_autoptr(GString) equation = g_string_new(dnn_onnx_text(node, "equation"));
    g_string_replace(equation, " ", "", 0);
    g_auto(GStrv) sides = g_strsplit(equation->str, "->", 2);
    g_auto(GStrv) texts = g_strsplit(*sides ? sides[0] : "", ",", -1);
    Term terms[DNN_MAX_RANK] = {{0}}, result = {0};
    if (node->n_inputs > DNN_MAX_RANK || g_strv_length(texts) != (guint)node->n_inputs)
        return dnn_build_fail(b, DNN_ERROR_UNSUPPORTED, "'%.40s' for %d inputs", equation->str,
                              node->n_inputs);
    int most_unnamed = 0;
    for (int i = 0; i < node->n_inputs; i++) {
        int n_unnamed =
            strstr(texts[i], "...") ? node->in[i]->shape.rank - (int)strlen(texts[i]) + 3 : 0;
        most_unnamed = MAX(most_unnamed, n_unnamed);
        terms[i].tensor = node->in[i];
        set_labels(b, &terms[i], texts[i], n_unnamed);
        dnn_build_check_rank(b, node->in[i], (int)strlen(terms[i].labels), "an input");
    }
    g_autofree char *implied = implied_result(sides[0]);
    set_labels(b, &result, sides[1] ? sides[1] : implied, most_unnamed);
    for (int i = 1; i < node->n_inputs && !b->error; i++) {
        g_autoptr(GString) wanted = g_string_new(result.labels);
        for (int later = i + 1; later < node->n_inputs; later++)
            g_string_append(wanted, terms[later].labels);
        terms[0] = multiply(b, terms[0], terms[i], wanted->str);
    }
    if (b->error)
        return node->in[0];
    terms[0] = keep_only(b, terms[0], result.labels);
    return arrange(b, &terms[0], result.labels);
}
