/* The elements that read pixels refuse too large a frame when caps are negotiated. */
#include <gst/gst.h>

#include "src/backend/frame.h"

static gboolean accepts(const char *name, int width, int height) {
    g_autoptr(GstElementFactory) factory = gst_element_factory_find(name);
    g_autoptr(GstCaps) caps = gst_caps_new_simple("video/x-raw", "width", G_TYPE_INT, width,
                                                  "height", G_TYPE_INT, height, NULL);
    g_assert_nonnull(factory);
    return gst_element_factory_can_sink_any_caps(factory, caps);
}

static void test_frame_size(void) {
    static const char *const names[] = {"dnninfer", "dnnoverlay", "clupload"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_assert_true(accepts(names[i], DNN_MAX_FRAME_SIDE, DNN_MAX_FRAME_SIDE));
        g_assert_false(accepts(names[i], DNN_MAX_FRAME_SIDE + 1, 2));
        g_assert_false(accepts(names[i], 2, DNN_MAX_FRAME_SIDE + 1));
    }
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/limits/frame-size", test_frame_size);
    return g_test_run();
}
