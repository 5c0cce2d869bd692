/* Frames as another detector leaves them, for the rig. They have no pixels to map. */
#pragma once

#include "tests/infer/rig.h"

/* A rig for video of 640x360. */
Rig *rois_rig_new(const char *description);

/* A frame with a "car" of 60x60 that has this top left corner; with none if x is negative. */
GstBuffer *rois_frame(int number, int x, int y);

/* Sends such a frame through, and returns the track in its ROI meta, or 0. */
int rois_pass(Rig *rig, int number, int x, int y);

GstVideoRegionOfInterestMeta *rois_first(GstBuffer *buffer);
int rois_track(GstBuffer *buffer);
