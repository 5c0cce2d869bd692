/* A queue, an arena and the kernel objects that are bound to it. */
#pragma once

#include "src/backend/opencl/driver/objects.h"

DnnRequest *dnn_cl_request_new(DnnNetwork *base, int n_slots, GError **error);
void dnn_cl_request_free(DnnRequest *base);
gboolean dnn_cl_write(DnnRequest *base, int slot, int input, const float *values, GError **error);
gboolean dnn_cl_run(DnnRequest *base, GError **error);
gboolean dnn_cl_read(DnnRequest *base, int slot, int output, float *values, GError **error);
gboolean dnn_cl_save(DnnRequest *base, int slot, int output, DnnState *state, GError **error);
gboolean dnn_cl_restore(DnnRequest *base, int slot, int input, const DnnState *state,
                        GError **error);
void dnn_cl_free_state(DnnState *state);

/* Launches one of the network's steps by itself, even if it could share a launch. */
cl_int dnn_cl_launch_alone(DnnClRequest *request, guint index, int n_slots, cl_command_queue queue,
                           cl_event *done);
