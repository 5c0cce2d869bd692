/* The rotated rectangle that a stage looks at. A letterboxed frame and a hand's crop are both one.
 * Regions are measured in square pixels: x is multiplied by the frame's pixel aspect. */
#pragma once

#include "src/backend/frame.h"
#include "src/vision/keys.h"
#include "src/vision/results.h"

#define DNN_MAX_KEYPOINTS 1024
#define DNN_MAX_LISTED_POINTS 64

typedef struct {
    float x, y; /* the centre */
    float width, height;
    float angle; /* radians, clockwise as pictured */
} DnnRegion;

typedef struct {
    int count;
    int indices[DNN_MAX_LISTED_POINTS];
} DnnPointList;

/* How a region is laid around an object: a manifest's `region` and `track`. */
typedef struct {
    /* The line from the mean of `from` to the mean of `to` points up in the crop. */
    DnnPointList from, to;
    bool level;                /* or to the right */
    DnnPointList points;       /* their bounds, in the turned axes, replace the object's box */
    DnnPointList center, edge; /* or else the square around this circle does */
    float shift[2];            /* in the box's own width and height */
    float scale;
    bool square;
} DnnRegionRule;

typedef enum { DNN_FIT_STRETCH, DNN_FIT_LETTERBOX, DNN_FIT_CROP, DNN_FIT_NONE } DnnFit;

void dnn_region_rule_read(DnnRegionRule *rule, DnnKeys *keys);
/* The keypoints that an object must have for the rule. */
int dnn_region_rule_points_needed(const DnnRegionRule *rule);
/* The rule, without its use of keypoints if the object has too few, as another element's may. */
DnnRegionRule dnn_region_rule_for(const DnnRegionRule *rule, const DnnObject *object);

DnnRegion dnn_region_of_frame(const DnnFrame *frame);
DnnRegion dnn_region_around(const DnnRegionRule *rule, const DnnObject *object,
                            const DnnFrame *frame);

/* Intersection over union, ignoring rotation. */
float dnn_region_overlap(const DnnRegion *a, const DnnRegion *b);

/* Sets the transform of a sampling whose size is set. Returns where the region lies in the tensor's
 * pixels. */
DnnBox dnn_region_aim(DnnRegion region, DnnFit fit, bool top_left, const DnnFrame *frame,
                      DnnSampling *sampling);

/* Moves an object from the sampled tensor's pixels to the frame's. Returns FALSE if any of its
 * numbers is not finite. */
gboolean dnn_region_project(const DnnSampling *sampling, DnnObject *object);

/* Of the first `count` keypoints, without those that have less than half the best confidence:
 * networks put the points that they cannot see anywhere. */
DnnBox dnn_keypoint_bounds(const DnnObject *object, int count);
