/* What a request holds for its network's merged launches. */
#pragma once

#include "src/backend/opencl/merged/merged.h"

/* Sets `request->merged`, if the network has any. The request's arena must exist. */
gboolean dnn_cl_merged_bind(DnnClRequest *request, GError **error);
void dnn_cl_merged_unbind(DnnClRequest *request);

/* Before each run: what the last one's waits did no longer matters. */
void dnn_cl_merged_start_run(DnnClRequest *request);
/* Runs all the launch's steps, or just one. */
cl_int dnn_cl_merged_launch(DnnClRequest *request, const DnnClMerged *merged, int n_slots);
cl_int dnn_cl_merged_launch_step(DnnClRequest *request, const DnnClStep *step, int n_slots,
                                 cl_command_queue queue, cl_event *done);

/* Runs all its steps and notes when each ends. Once the queue has finished, the second function
 * gives each one's time, in the order of the network's steps. */
cl_int dnn_cl_merged_launch_timed(DnnClRequest *request, const DnnClMerged *merged, int n_slots,
                                  cl_command_queue queue);
cl_int dnn_cl_merged_read_times(DnnClRequest *request, const DnnClMerged *merged,
                                double *milliseconds);

/* Waits for the request, before its results are used. It fails if a wait within a merged launch
 * has timed out; from then on, every step on that device gets a launch of its own. */
gboolean dnn_cl_request_wait_for_results(DnnClRequest *request, GError **error);
