/* dnninfer's properties: the settings, and those that tell how it runs. */
#pragma once

#include <glib-object.h>

void gst_dnn_infer_install_properties(GObjectClass *class);
