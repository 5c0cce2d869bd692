#include "src/backend/verify/drawing.h"

#include "src/backend/cpu/cpu.h"
#include "src/backend/verify/picture.h"

#define WIDTH 96
#define HEIGHT 64
#define PATCH_SIDE 21
/* A driver may fail only now and then. */
#define ROUNDS 32

static const char *const names[DNN_N_DRAWINGS] = {"blur", "blend", "backdrop"};

/* Each round draws elsewhere, so that nothing can be left over from the last. */
static gboolean draw(DnnBackend *backend, DnnDrawing drawing, int round, DnnFrame *frame,
                     GError **error) {
    const DnnBlurArea areas[] = {{round, 3, 55, 41}, {40, round, 33, 30}};
    uint32_t pixels[PATCH_SIDE * PATCH_SIDE];
    for (guint i = 0; i < G_N_ELEMENTS(pixels); i++)
        pixels[i] = 0xC0000000 | ((i * 2654435761U) & 0x7F7F7F);
    const DnnPatch patch = {2 * round - 5, round, PATCH_SIDE, PATCH_SIDE, pixels};
    const DnnBackdrop backdrop = {areas[0], PATCH_SIDE, PATCH_SIDE,         (const uint8_t *)pixels,
                                  6,        5,          .radius = round % 3};
    if (!dnn_backend_upload(backend, frame, error))
        return FALSE;
    gboolean ok = drawing == DNN_DRAWING_BLUR
                      ? dnn_backend_blur(backend, frame, areas, G_N_ELEMENTS(areas), error)
                  : drawing == DNN_DRAWING_BACKDROP
                      ? dnn_backend_lay_backdrop(backend, frame, &backdrop, error)
                      : dnn_backend_blend(backend, frame, &patch, 1, error);
    ok = ok && dnn_backend_download(backend, frame, error);
    dnn_backend_release(backend, frame);
    return ok;
}

static int largest_difference(const DnnPicture *a, const DnnPicture *b) {
    int largest = 0;
    for (int p = 0; p < a->n_planes; p++)
        for (size_t i = 0; i < a->plane_sizes[p]; i++)
            largest = MAX(largest, ABS(a->planes[p][i] - b->planes[p][i]));
    return largest;
}

gboolean dnn_verify_drawing(DnnBackend *device, DnnDrawing drawing, DnnVerdict *verdict,
                            GError **error) {
    g_autoptr(DnnBackend) cpu = dnn_cpu_backend_new(&(DnnBackendOptions){.threads = 1}, error);
    gboolean ok = cpu != NULL;
    for (int round = 0; ok && round < ROUNDS && dnn_verdict_is_good(verdict); round++) {
        DnnFrame found = dnn_test_picture_new(round % DNN_N_TEST_PICTURES, WIDTH, HEIGHT);
        DnnFrame expected = dnn_test_picture_new(round % DNN_N_TEST_PICTURES, WIDTH, HEIGHT);
        ok = draw(device, drawing, round, &found, error) &&
             draw(cpu, drawing, round, &expected, error);
        int levels = ok ? largest_difference(&found.picture, &expected.picture) : 0;
        verdict->kernel_error = MAX(verdict->kernel_error, levels / 255.0);
        /* Blending is done in floats, and may round the other way. */
        if (levels > 1)
            dnn_verdict_fail(verdict, "the kernel %s is off by %d of 255 levels", names[drawing],
                             levels);
        g_free(found.picture.planes[0]);
        g_free(expected.picture.planes[0]);
    }
    return ok;
}
