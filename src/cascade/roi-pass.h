/* One frame's look at the objects that another element has found: which of them the model is to
 * see, and how its findings, new or kept from an earlier frame, join them.
 *
 * One thread starts a video's surveys, in order, and chooses. Another may finish them, in the same
 * order, while later ones are being started. */
#pragma once

#include "src/cascade/job.h"
#include "src/tracking/object-states.h"

typedef struct DnnSurvey DnnSurvey;

/* What a video's surveys remember of each object. Clearing it does no harm to those under way. */
DnnRoster *dnn_survey_roster_new(void);

/* Takes the results. Its objects are those of the `classes`, or all if that is NULL,
 * and whose box covers a pixel, up to DNN_MAX_DETECTIONS of them. */
DnnSurvey *dnn_survey_new(DnnRoster *roster, DnnResults *results, const DnnClassFilter *classes);
void dnn_survey_free(DnnSurvey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DnnSurvey, dnn_survey_free)

/* Returns a job's `subjects`, which stay the survey's: every object that is not tracked, and each
 * tracked one that was last chosen `interval` or more frames ago. With 0, that is each in which
 * nothing has been found yet. At most once; a survey that does not choose only reuses. */
GArray *dnn_survey_choose(DnnSurvey *survey, int interval);

/* Gives up the results, with the findings in them. Those of an earlier frame move with their
 * object's box, and the children among them are marked as predicted. New ones pass dnn_smooth().
 * `replaced` gets the name of an attribute that an object has lost to them, or NULL. */
DnnResults *dnn_survey_finish(DnnSurvey *survey, bool smooths, gint64 time, const char **replaced);
