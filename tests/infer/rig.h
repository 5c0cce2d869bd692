/* Elements in a harness, with a bus, for the tests of dnninfer and CLMemory. Frames are numbered by
 * their colour, so that a result shows which frame it came from. */
#pragma once

#include "config.h"
#include "gst/meta/results.h"
#include "tests/support/clshim.h"
#include "tests/support/tiny.h"
#include "tests/support/video.h"

#define N_BACKENDS (DNN_HAVE_OPENCL ? 2 : 1)
#define FRAME_DURATION (GST_SECOND / 25)

extern const char *const rig_backends[2]; /* "cpu", "opencl" */

typedef struct {
    GstHarness *harness; /* its source is not live, and its clock stands still */
    GstElement *infer;   /* the first dnninfer, if there is one */
    GstBus *bus;
    GPtrArray *messages; /* taken off the bus so far */
    GstVideoInfo info;   /* of the frames that are pushed */
} Rig;

/* Starts the elements. rig_new() also sends caps, for 32x24 RGB. */
Rig *rig_start(const char *description);
Rig *rig_new(const char *format, ...) G_GNUC_PRINTF(1, 2);
void rig_free(Rig *rig);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rig, rig_free)

/* Sends caps, with a feature if that is not NULL. */
void rig_set_video(Rig *rig, GstVideoInfo info, const char *feature);

/* Paints a buffer in one colour, 0xRRGGBB. */
void rig_paint(const GstVideoInfo *info, GstBuffer *buffer, guint32 color);
GstBuffer *rig_plain_frame(const Rig *rig, guint32 color);
/* Numbers are told apart up to 255 frames. */
guint32 rig_color_of(int number);
GstBuffer *rig_frame(const Rig *rig, int number);

void rig_push(Rig *rig, int first, int count);
/* Asserts that colors.json's results on the buffer are those of that frame. */
void rig_assert_results(GstBuffer *buffer, int number);
/* Pulls frames, which must be these, each with its own results. */
void rig_expect(Rig *rig, int first, int count);
/* Pushes and expects. */
void rig_pass(Rig *rig, int first, int count);
/* Sends EOS and waits until it has come out. */
void rig_finish(Rig *rig);
void rig_flush(Rig *rig);

/* A number from `stats`, and a string, which is interned. */
guint64 rig_count(const Rig *rig, const char *field);
const char *rig_text(const Rig *rig, const char *field);

/* How many messages of a type have been posted so far. */
int rig_n_messages(Rig *rig, GstMessageType type);
/* Asserts that there was exactly one error, or warning, and that it matches the glob pattern. */
void rig_assert_one(Rig *rig, GstMessageType type, const char *pattern);

/* Asserts that a pipeline ends in exactly one error, which matches the glob pattern. */
void rig_assert_refused(const char *description, const char *pattern);

/* Adds a file to the tiny models, with double quotes in place of the text's single ones. */
void rig_write_quoted(const char *name, const char *text);

/* Gives the test a cache of its own, which is empty. Call it first. */
void rig_use_empty_cache(void);

/* For add_tests(): where the tests go that need hand-lite.json's weights. The suite runs them
 * apart, with CK_RUN_CASE=hands, so that they can be reported as skipped. */
TCase *rig_hand_cases(void);
/* These take and return arrays of buffers. */
GPtrArray *rig_draw_hands(const GstVideoInfo *info, int hands, int n_frames);
void rig_push_all(Rig *rig, GPtrArray *frames);
GPtrArray *rig_pull(Rig *rig, int n_frames);
/* Asserts that each frame has so many hands, in the same places in both. */
void rig_assert_same_hands(GPtrArray *frames, GPtrArray *others, int hands);

/* Waits for something that another thread brings about; the test's timeout ends a hang. */
#define wait_until(condition)                                                                      \
    while (!(condition))                                                                           \
    g_usleep(500)

/* A test program's main(), around a function that adds its tests. */
int rig_main(int argc, char **argv, void (*add_tests)(TCase *cases));
