/* Holds every kernel of every backend against the reference.
 *
 *   check-kernels [--bench] [PATTERN...]
 *
 * Tests are named /TARGET/GROUP/CASE; a pattern such as '*avx2*depthwise*' picks some. --bench also
 * prints each step's time. */
#include "tests/kernels/check.h"

#include "config.h"
#include "tests/support/skip.h"

#include <math.h>

typedef struct {
    DnnBackend *backend;
    GError *error;
    GHashTable *kernels; /* the names seen */
    double worst_error;
    bool filtered; /* some of the target's tests are left out */
} TargetState;

typedef struct {
    const CheckTarget *target;
    CheckFunc *func;
    const void *data;
    char name[128];
} Test;

static GHashTable *states; /* CheckTarget to TargetState */
static GPtrArray *patterns;
static bool bench;

static void free_state(gpointer data) {
    TargetState *state = data;
    g_clear_pointer(&state->backend, dnn_backend_unref);
    g_clear_error(&state->error);
    g_hash_table_unref(state->kernels);
    g_free(state);
}

static TargetState *state_of(const CheckTarget *target) {
    TargetState *state = g_hash_table_lookup(states, target);
    if (!state) {
        state = g_new0(TargetState, 1);
        state->kernels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
        g_hash_table_insert(states, (gpointer)target, state);
    }
    return state;
}

DnnBackend *check_backend_of(const CheckTarget *target) {
    TargetState *state = state_of(target);
    if (!state->backend && !state->error)
        state->backend = target->open(target, &state->error);
    if (state->error)
        test_skip(target->need ? target->need : "processor", state->error->message);
    return state->backend;
}

void check_note_kernel(const Check *check, const char *kernel) {
    g_hash_table_add(state_of(check->target)->kernels, g_strdup(kernel));
}

void check_values(const Check *check, const char *what, const float *found, const float *expected,
                  size_t count, double tolerance) {
    TargetState *state = state_of(check->target);
    for (size_t i = 0; i < count; i++) {
        double truth = expected[i];
        double error = found[i] == truth ? 0 : fabs(found[i] - truth) / (1 + fabs(truth));
        if (!(error <= tolerance)) {
            g_test_message("%s: value %zu of %zu is %.9g; expected %.9g", what, i, count, found[i],
                           truth);
            g_test_fail();
            return;
        }
        if (tolerance == check->tolerance)
            state->worst_error = MAX(state->worst_error, error);
    }
}

static void run_test(gconstpointer data) {
    const Test *test = data;
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(test->name));
    const Check check = {test->target, check_backend_of(test->target), test->name, random,
                         bench,        test->target->tolerance};
    if (check.backend)
        test->func(&check, test->data);
}

/* A case that is not among a target's usual ones runs only if a pattern spells its name out. */
static bool is_wanted(const char *path, const char *name, bool is_usual) {
    for (guint i = 0; i < patterns->len; i++) {
        const char *pattern = g_ptr_array_index(patterns, i);
        if (g_pattern_match_simple(pattern, path) && (is_usual || g_str_has_suffix(pattern, name)))
            return true;
    }
    return is_usual && patterns->len == 0;
}

void check_add(const CheckTarget *target, CheckFunc *func, const void *data, const char *format,
               ...) {
    g_autofree Test *test = g_new(Test, 1);
    *test = (Test){.target = target, .func = func, .data = data};
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(test->name, sizeof test->name, format, arguments);
    va_end(arguments);

    bool is_usual = !target->cases || g_strv_contains(target->cases, test->name);
    g_autofree char *path = g_strdup_printf("/%s/%s", target->name, test->name);
    if (is_wanted(path, test->name, is_usual))
        g_test_add_data_func_full(path, g_steal_pointer(&test), run_test, g_free);
    else if (is_usual)
        state_of(target)->filtered = true;
}

static void report_coverage(const Check *check, const void *data G_GNUC_UNUSED) {
    const TargetState *state = state_of(check->target);
    g_autoptr(GList) names =
        g_list_sort(g_hash_table_get_keys(state->kernels), (GCompareFunc)g_strcmp0);
    g_autoptr(GString) list = g_string_new(NULL);
    for (const GList *name = names; name; name = name->next)
        g_string_append_printf(list, " %s", (const char *)name->data);
    g_test_message("%s: worst error %.1e; covered:%s", check->target->name, state->worst_error,
                   list->str);

    /* Without names, GLib's own -p has left the other tests out. */
    for (const char *const *name = check->target->kernels; name && *name; name++)
        if (names && !state->filtered && !g_hash_table_contains(state->kernels, *name)) {
            g_test_message("no case reached %s", *name);
            g_test_fail();
        }
}

static void add_cases(const CheckTarget *target) {
    if (target->options.precision == DNN_PRECISION_INT8) {
        check_add_integers(target);
    } else if (target->options.precision == DNN_PRECISION_BF16) {
        check_add_convolutions(target);
    } else {
        check_add_blocks(target);
        check_add_convolutions(target);
        check_add_joins(target);
        check_add_operators(target);
        check_add_pictures(target);
        check_add_selections(target);
    }
    check_add(target, report_coverage, NULL, "summary/coverage");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    patterns = g_ptr_array_new();
    for (int i = 1; i < argc; i++)
        if (g_str_equal(argv[i], "--bench"))
            bench = true;
        else
            g_ptr_array_add(patterns, argv[i]);

    states = g_hash_table_new_full(NULL, NULL, NULL, free_state);
    g_autoptr(GPtrArray) targets = g_ptr_array_new();
    check_add_cpu_targets(targets);
#if DNN_HAVE_OPENCL
    check_add_opencl_targets(targets);
#endif
    for (guint i = 0; i < targets->len; i++)
        add_cases(g_ptr_array_index(targets, i));
    g_test_set_nonfatal_assertions();
    int status = g_test_run();
    g_hash_table_unref(states);
    g_ptr_array_unref(patterns);
    return status;
}
