/* Fails each place where OpenCL is called, in turn and in each way, under whole pipelines. Every
 * run has to end in the CPU's results or in one clear error, and with every object released. */
#include <dlfcn.h>

#include "tests/faults/outcome.h"

#define SOURCE                                                                                     \
    "videotestsrc num-buffers=8 horizontal-speed=7 pattern=smpte75 ! "                             \
    "video/x-raw,format=NV12,width=64,height=48 ! "
#define OWN_MEMORY "identity drop-allocation=true ! "
#define COLORS "dnninfer name=infer model=colors.json precision=fp32 "
#define SPOTS "dnninfer name=infer model=spots.json threshold=0.8 precision=fp32 "
#define DRAW "dnnoverlay name=draw show-labels=false ! "
#define TEE "tee name=t ! fakesink async=false t. ! "

typedef struct {
    const char *elements; /* a backend goes in place of the %s */
    const char *backend;
    gboolean discrete; /* the device has memory of its own */
} Route;

static const Route routes[] = {
    {SOURCE OWN_MEMORY SPOTS "device=0 backend=%s", "auto", TRUE},
    {SOURCE SPOTS "backend=%s", "opencl", FALSE},
    {SOURCE "clupload ! " COLORS "backend=%s ! " DRAW "cldownload name=down", "auto", TRUE},
    {SOURCE OWN_MEMORY "clupload ! " COLORS "backend=%s ! " TEE DRAW "cldownload name=down", "auto",
     FALSE},
    {SOURCE "clupload ! " COLORS "backend=%s ! " DRAW "cldownload name=down", "opencl", TRUE},
};

static const char *const fault_names[TEST_CL_N_FAULTS] = {
    "fails once", "keeps failing", "loses the device", "loses the device quietly"};

static Outcome *play(const Route *route, const char *backend) {
    g_autoptr(GString) elements = g_string_new(route->elements);
    g_string_replace(elements, "%s", backend, 1);
    return outcome_new("%s", elements->str);
}

static guint count_from(const GPtrArray *messages, const char *element) {
    guint count = 0;
    for (guint i = 0; i < messages->len; i++)
        count += g_str_has_prefix(messages->pdata[i], element);
    return count;
}

/* A frame that lay drawn on the device alone may go down with it, and no other. */
static const char *judge_frames(const Outcome *outcome, const Outcome *truth) {
    guint n_dropped = 0;
    for (guint i = 0; i < outcome->frames->len; i++) {
        GstBuffer *frame = outcome->frames->pdata[i];
        while (i + n_dropped + 1 < truth->frames->len &&
               GST_BUFFER_PTS(truth->frames->pdata[i + n_dropped]) < GST_BUFFER_PTS(frame))
            n_dropped++;
        const char *difference =
            i + n_dropped < truth->frames->len
                ? outcome_frame_differs(frame, truth->frames->pdata[i + n_dropped])
                : "too many frames";
        if (difference)
            return difference;
    }
    if (!outcome->errors->len)
        n_dropped = truth->frames->len - outcome->frames->len;
    return n_dropped > count_from(outcome->warnings, "down: ") ? "frames are missing" : NULL;
}

static const char *judge_messages(const Route *route, const Outcome *outcome) {
    gboolean insists = g_str_equal(route->backend, "opencl");
    if (outcome->errors->len > (insists ? 1 : 0))
        return outcome->errors->pdata[outcome->errors->len - 1];
    if (outcome->errors->len &&
        !g_pattern_match_simple("infer: *OpenCL*", outcome->errors->pdata[0]))
        return outcome->errors->pdata[0];
    if (insists && g_strcmp0(outcome->backend, "cpu") == 0)
        return "it fell back";
    if (count_from(outcome->warnings, "infer: ") > (insists ? 0 : 1))
        return "too many warnings";
    return NULL;
}

/* One of GStreamer's threads may still hold the pipeline. */
static gboolean all_is_released(void) {
    for (int i = 0; i < 20000 && (test_cl.references || test_cl.buffer_bytes); i++)
        g_usleep(500);
    return !test_cl.references && !test_cl.buffer_bytes;
}

/* The addresses are for addr2line. */
static void complain(const TestClSite *site, long call, TestClFault fault, const char *flaw) {
    g_autoptr(GString) places = g_string_new(NULL);
    for (int i = 0; i < TEST_CL_SITE_DEPTH; i++) {
        Dl_info file = {0};
        if (dladdr(site->callers[i], &file))
            g_string_append_printf(places, " %s+%#tx", strrchr(file.dli_fname, '/') + 1,
                                   (char *)site->callers[i] - 1 - (char *)file.dli_fbase);
    }
    g_printerr("%s, call %ld, %s: %s (at%s)\n", site->function, call, fault_names[fault], flaw,
               places->str);
}

static gboolean survives(const Route *route, const Outcome *truth, const TestClSite *site,
                         long call, TestClFault fault) {
    test_cl_stage(site, call, fault);
    g_autoptr(Outcome) outcome = play(route, route->backend);
    test_cl_unwatch(NULL);
    const char *flaw = judge_messages(route, outcome);
    if (!flaw)
        flaw = judge_frames(outcome, truth);
    if (!flaw && !all_is_released())
        flaw = "objects are left";
    test_cl.references = test_cl.buffer_bytes = 0;
    if (flaw)
        complain(site, call, fault, flaw);
    return !flaw;
}

GST_START_TEST(every_call_may_fail) {
    static TestClSite sites[TEST_CL_MAX_SITES];
    const Route *route = &routes[__i__];
    test_cl.discrete_gpu = route->discrete;
    test_cl.no_platform = TRUE;
    g_autoptr(Outcome) truth = play(route, "cpu");
    test_cl.no_platform = FALSE;
    outcome_free(play(route, route->backend)); /* fills the cache of programs */
    test_cl_watch();
    g_autoptr(Outcome) sound = play(route, route->backend);
    int n_sites = test_cl_unwatch(sites);
    outcome_assert_same(sound, truth);
    fail_unless_equals_string(sound->backend, "opencl");

    int n_runs = 0, n_struck = 0, n_flaws = 0;
    gint64 t0 = clock();
    for (int i = 0; i < n_sites; i++)
        for (TestClFault fault = 0; fault < TEST_CL_N_FAULTS; fault++) {
            if (!g_getenv("DNNINFER_TEST_THOROUGH") && (int)fault != (i + __i__) % TEST_CL_N_FAULTS)
                continue;
            long call = (i + fault) % 2 ? 1 : (sites[i].n_calls + 1) / 2;
            n_flaws += !survives(route, truth, &sites[i], call, fault);
            n_runs++;
            n_struck += test_cl_struck();
        }
    g_print("%d sites, %d runs, %d struck, cpu %g\n", n_sites, n_runs, n_struck,
            (clock() - t0) * 1e-6);
    fail_unless_equals_int(n_flaws, 0);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, every_call_may_fail, 0, G_N_ELEMENTS(routes));
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
