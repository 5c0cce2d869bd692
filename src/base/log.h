/* The engine's log. It goes to GLib's debug log until a front end sets a sink. Any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    DNN_LOG_WARNING, /* a failure, whether or not the user is told in another way */
    DNN_LOG_INFO,    /* a decision, and its reason */
    DNN_LOG_DEBUG,   /* a detail of loading or preparing */
    DNN_LOG_FRAME,   /* a line for each frame or batch; never in GLib's log */
} DnnLogLevel;

typedef struct {
    bool (*is_enabled)(DnnLogLevel level);
    void (*write)(DnnLogLevel level, const char *file, const char *function, int line,
                  const char *text);
} DnnLogSink;

/* The sink must last as long as the process. */
void dnn_log_set_sink(const DnnLogSink *sink);

bool dnn_log_is_enabled(DnnLogLevel level);
G_GNUC_PRINTF(5, 6)
void dnn_log_at(DnnLogLevel level, const char *file, const char *function, int line,
                const char *format, ...);

#define dnn_log(level, ...)                                                                        \
    (dnn_log_is_enabled(level) ? dnn_log_at(level, __FILE__, __func__, __LINE__, __VA_ARGS__)      \
                               : (void)0)
