#include "src/base/log.h"

static const DnnLogSink *_Atomic current_sink;

void dnn_log_set_sink(const DnnLogSink *sink) {
    current_sink = sink;
}

bool dnn_log_is_enabled(DnnLogLevel level) {
    const DnnLogSink *sink = current_sink;
    return sink ? sink->is_enabled(level) : level != DNN_LOG_FRAME;
}

void dnn_log_at(DnnLogLevel level, const char *file, const char *function, int line,
                const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const DnnLogSink *sink = current_sink;
    if (sink)
        sink->write(level, file, function, line, text);
    else
        g_log("dnnengine", G_LOG_LEVEL_DEBUG, "%s", text);
}
