/* The pass over one frame's ROIs, the objects that another element has found. It chooses those that
 * the model is to see, and merges the model's results into them, whether new or kept from an
 * earlier frame.
 *
 * One thread starts a video's passes, in order, and chooses. Another may finish them, in the same
 * order, while later ones are being started. */
#pragma once

#include "src/cascade/job.h"
#include "src/tracking/object-states.h"

typedef struct DnnRoiPass DnnRoiPass;

/* What a video's passes remember of each object. Clearing it does no harm to those under way. */
DnnObjectStates *dnn_roi_states_new(void);

/* Takes the results. Its objects are those of the `classes`, or all if that is NULL,
 * and whose box covers a pixel, up to DNN_MAX_DETECTIONS of them. */
DnnRoiPass *dnn_roi_pass_new(DnnObjectStates *object_states, DnnResults *results,
                             const DnnClassFilter *classes);
void dnn_roi_pass_free(DnnRoiPass *roi_pass);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnRoiPass, dnn_roi_pass_free)

/* Returns a job's `rois`, which the pass still owns: every object that is not tracked, and each
 * tracked one that was last chosen `interval` or more frames ago. With 0, that is each in which
 * nothing has been found yet. At most once; a pass that does not choose only reuses. */
GArray *dnn_roi_pass_choose(DnnRoiPass *roi_pass, int interval);

/* Returns upstream's results, with the model's merged in; the caller frees them. Those of an
 * earlier frame move with their object's box, and the children among them are marked as predicted.
 * New ones pass dnn_smooth(). `replaced` gets the name of an upstream attribute that they have
 * replaced, or NULL. */
DnnResults *dnn_roi_pass_finish(DnnRoiPass *roi_pass, bool smooths, gint64 time,
                                const char **replaced);
