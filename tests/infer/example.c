/* examples/adaptive-threshold.c, whose path is the first argument, run as a user runs it. */
#include "tests/infer/rig.h"

#define WIDTH 61
#define STRIDE 64
#define HEIGHT 40
#define N_FRAMES 3

static const char *program;

static gboolean is_ink(int frame, int x, int y) {
    return (x + frame) % 9 == 0 && y % 5 == 0;
}

/* Dots on paper that is so unevenly lit that no single threshold would find them. */
GST_START_TEST(finds_dots_under_uneven_light) {
    guint8 frames[N_FRAMES][HEIGHT][STRIDE];
    for (int f = 0; f < N_FRAMES; f++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < STRIDE; x++)
                frames[f][y][x] = 100 + x + y / 8 - 30 * is_ink(f, x, y);
    tiny_write("in.gray", frames, sizeof frames);
    g_autofree char *in = tiny_path("in.gray");
    g_autofree char *out = tiny_path("out.gray");
    g_autofree char *source = g_strdup_printf(
        "filesrc location=%s ! rawvideoparse format=gray8 width=%d height=%d", in, WIDTH, HEIGHT);
    g_autofree char *sink = g_strconcat("filesink location=", out, NULL);
    const char *command[] = {program, source, sink, NULL};
    int status = -1;
    fail_unless(
        g_spawn_sync(NULL, (char **)command, NULL, 0, NULL, NULL, NULL, NULL, &status, NULL));
    fail_unless_equals_int(status, 0);

    g_autofree char *result = NULL;
    gsize size = 0;
    fail_unless(g_file_get_contents(out, &result, &size, NULL));
    fail_unless_equals_int(size, sizeof frames);
    memcpy(frames, result, size);
    int n_wrong = 0;
    for (int f = 0; f < N_FRAMES; f++)
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++)
                n_wrong += frames[f][y][x] != (is_ink(f, x, y) ? 0 : 255);
    fail_unless_equals_int(n_wrong, 0);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_test(cases, finds_dots_under_uneven_light);
}

int main(int argc, char **argv) {
    program = argv[1];
    return rig_main(argc, argv, add_tests);
}
