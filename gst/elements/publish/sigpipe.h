/* Writing to a closed pipe or socket sends the thread a SIGPIPE, which ends the process. What the
 * process does with that signal is the application's choice, so writers block it for themselves. */
#pragma once

#include <signal.h>

static inline sigset_t gst_dnn_sigpipe_set(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGPIPE);
    return set;
}
