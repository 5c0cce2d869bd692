/* How a manifest lays a crop around an object, and fits it to the network's input. */
#pragma once

#include "src/base/keys.h"
#include "src/results/results.h"

#define DNN_MAX_KEYPOINTS 1024
#define DNN_MAX_LISTED_POINTS 64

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

typedef enum {
    DNN_FIT_STRETCH,
    DNN_FIT_LETTERBOX,
    DNN_FIT_CROP,
    DNN_FIT_NONE,
    DNN_FIT_HEIGHT
} DnnFit;

void dnn_region_rule_read(DnnRegionRule *rule, DnnKeys *keys);
/* The keypoints that an object must have for the rule. */
int dnn_region_rule_points_needed(const DnnRegionRule *rule);
/* The rule, without its use of keypoints if the object has too few, as another element's may. */
DnnRegionRule dnn_region_rule_for(const DnnRegionRule *rule, const DnnObject *object);
