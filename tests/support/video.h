/* Video buffers and pipelines for the gst-check tests. */
#pragma once

#include <gst/check/gstcheck.h>
#include <gst/check/gstharness.h>
#include <gst/video/video.h>

#define TEST_N_FORMATS 19
#define TEST_N_ALL_FORMATS 52 /* with GST_DNN_FURTHER_FORMATS after those */

G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstHarness, gst_harness_teardown)

/* One of the formats that the elements take. */
GstVideoFormat test_format(int index);

GstVideoInfo test_video_info(GstVideoFormat format, int width, int height);

/* A harness around a pipeline description, whose input has these caps. */
GstHarness *test_harness_new(const char *description, const GstVideoInfo *info);

/* A buffer with every byte set to `fill`. With `padded`, a video meta puts spare bytes after each
 * row and around each plane. */
GstBuffer *test_buffer_new(const GstVideoInfo *info, guint8 fill, gboolean padded);

/* The same, unpadded, with test_results_new() attached. */
GstBuffer *test_buffer_with_results(const GstVideoInfo *info, guint8 fill);

/* By GStreamer's converter. Both must have one frame rate. */
void test_convert(const GstVideoInfo *from_info, GstBuffer *from, const GstVideoInfo *to_info,
                  GstBuffer *to);

/* The frame as dense R, G, B, A bytes by GStreamer's converter, to be freed. */
guint8 *test_to_rgba(const GstVideoInfo *info, GstBuffer *buffer);

/* Plays a pipeline to its end or first error, and stops it. Returns the error, or NULL. Counts the
 * warnings if asked to. */
GError *test_play(GstElement *pipeline, int *n_warnings);

#define assert_near(actual, expected, tolerance)                                                   \
    fail_unless(ABS((double)(actual) - (expected)) <= (tolerance), "%s is %g, not %g", #actual,    \
                (double)(actual), (double)(expected))
