/* Gestures: names the pose of an object's keypoints by the nearest of a manifest's templates. Poses
 * are compared by distances between keypoints, so place, size, turn and mirroring do not count. */
#pragma once

#include "src/base/keys.h"
#include "src/results/results.h"

typedef struct DnnTemplates DnnTemplates;

/* Reads a manifest's `gestures`. Faults go to `keys`. */
DnnTemplates *dnn_templates_read(DnnKeys *keys);
void dnn_templates_free(DnnTemplates *templates);

/* Whether they suit a network that gives so many keypoints. */
gboolean dnn_templates_check(const DnnTemplates *templates, int n_keypoints, GError **error);

/* Gives the object its attribute. It lies in an upright frame with that pixel aspect. */
void dnn_templates_apply(const DnnTemplates *templates, DnnObject *object, float aspect);
