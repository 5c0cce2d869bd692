#include "gst/log/engine-log.h"

#include <gst/gst.h>

#include "src/base/log.h"

GST_DEBUG_CATEGORY_STATIC(category);

static const GstDebugLevel levels[] = {[DNN_LOG_WARNING] = GST_LEVEL_WARNING,
                                       [DNN_LOG_INFO] = GST_LEVEL_INFO,
                                       [DNN_LOG_DEBUG] = GST_LEVEL_DEBUG,
                                       [DNN_LOG_FRAME] = GST_LEVEL_LOG};

static bool is_enabled(DnnLogLevel level) {
    return levels[level] <= gst_debug_category_get_threshold(category);
}

static void write_line(DnnLogLevel level, const char *file, const char *function, int line,
                       const char *text) {
    gst_debug_log(category, levels[level], file, function, line, NULL, "%s", text);
}

void gst_dnn_connect_engine_log(void) {
    static const DnnLogSink sink = {is_enabled, write_line};
    static gsize is_connected;
    if (!g_once_init_enter(&is_connected))
        return;
    GST_DEBUG_CATEGORY_INIT(category, "dnnengine", 0,
                            "Loading, preparing and running models, and the choice of device");
    dnn_log_set_sink(&sink);
    g_once_init_leave(&is_connected, TRUE);
}
