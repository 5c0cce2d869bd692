/* The rig's part for tests of inference-region=roi-list. */
#pragma once

#include "tests/infer/rig.h"

#define RED 0xFF0000
#define GREEN 0x00FF00
#define BLUE 0x0000FF
#define GRAY 0x808080

/* A patch of colour, which upstream reports as an object if it has a label. */
typedef struct {
    const char *label;
    int track_id;
    GstVideoRectangle box;
    guint32 color;
} RigPatch;

/* Adds these to the tiny models:
 *
 *   hue.json     a classifier, "class": "red", "green" or "blue", and nothing for gray
 *   tint.json    the same, named "tint"
 *   areas.json   a segmenter, whose only class is what is green
 *   narrow.json  spots.json in a letterbox */
void rig_write_crop_models(void);

/* A dnninfer with roi-list and these properties, for 640x360 RGB. Route 0 is the CPU, 1 is OpenCL
 * and 2 has the frames in CLMemory. */
#define N_ROUTES (DNN_HAVE_OPENCL ? 3 : 1)
Rig *rig_new_for_crops(int route, const char *properties);

/* A black frame with the patches on it. They are in our meta or, if `foreign`, in ROI metas. */
GstBuffer *rig_patched_frame(const Rig *rig, const RigPatch *patches, int count, gboolean foreign);
/* Pushes such a frame, with our meta, and pulls it. */
GstBuffer *rig_pass_patches(Rig *rig, const RigPatch *patches, int count);

const DnnObject *rig_object(GstBuffer *buffer, guint index);
/* The label of an object's attribute, or "none". */
const char *rig_attribute(const DnnObject *object, const char *name);

/* Asserts that the buffer has so many objects, and a ROI meta that agrees with each. */
void rig_assert_mirrored(GstBuffer *buffer, guint count);
