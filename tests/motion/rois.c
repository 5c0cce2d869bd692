#include "tests/motion/rois.h"

Rig *rois_rig_new(const char *description) {
    Rig *rig = rig_start(description);
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 640, 360);
    info.fps_n = (int)(GST_SECOND / FRAME_DURATION);
    info.fps_d = 1;
    rig_set_video(rig, info, NULL);
    return rig;
}

GstBuffer *rois_frame(int number, int x, int y) {
    GstBuffer *buffer = gst_buffer_new();
    GST_BUFFER_PTS(buffer) = number * FRAME_DURATION;
    if (x >= 0)
        gst_video_region_of_interest_meta_add_param(
            gst_buffer_add_video_region_of_interest_meta(buffer, "car", x, y, 60, 60),
            gst_structure_new_empty("theirs"));
    return buffer;
}

GstVideoRegionOfInterestMeta *rois_first(GstBuffer *buffer) {
    return gst_buffer_get_video_region_of_interest_meta(buffer);
}

int rois_track(GstBuffer *buffer) {
    GstVideoRegionOfInterestMeta *roi = rois_first(buffer);
    GstStructure *param =
        roi ? gst_video_region_of_interest_meta_get_param(roi, "object_id") : NULL;
    int id = 0;
    return param && gst_structure_get_int(param, "id", &id) ? id : 0;
}

int rois_pass(Rig *rig, int number, int x, int y) {
    g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(rig->harness, rois_frame(number, x, y));
    return rois_track(buffer);
}
