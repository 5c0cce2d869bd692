/* The engine's log as GStreamer's debug category "dnnengine". */
#pragma once

/* GStreamer must be initialised, or loading its plugins. Only the first call does anything. */
void gst_dnn_connect_engine_log(void);
