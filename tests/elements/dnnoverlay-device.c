/* Drawing on CLMemory. This program stands in front of the OpenCL loader, to count and fail calls.
 */
#include <CL/cl.h>
#include <dlfcn.h>

#include "gst/memory/memory.h"
#include "gst/meta/results.h"
#include "src/backend/opencl/opencl.h"
#include "tests/support/results.h"
#include "tests/support/skip.h"
#include "tests/support/video.h"

#define INTERPOSED __attribute__((visibility("default")))
#define REAL(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

static int host_accesses, launches;
static gboolean launches_fail, reads_fail;
static gboolean launches_abort;      /* they are queued, but end with an error */
static gboolean lost_after_launches; /* from the first barrier that follows one */

INTERPOSED cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                      size_t offset, size_t size, void *to, cl_uint n_waits,
                                      const cl_event *waits, cl_event *done) {
    g_atomic_int_inc(&host_accesses);
    if (reads_fail)
        return CL_OUT_OF_RESOURCES;
    return REAL(clEnqueueReadBuffer)(queue, buffer, blocks, offset, size, to, n_waits, waits, done);
}

INTERPOSED void *clEnqueueMapBuffer(cl_command_queue queue, cl_mem buffer, cl_bool blocks,
                                    cl_map_flags flags, size_t offset, size_t size, cl_uint n_waits,
                                    const cl_event *waits, cl_event *done, cl_int *status) {
    g_atomic_int_inc(&host_accesses);
    return REAL(clEnqueueMapBuffer)(queue, buffer, blocks, flags, offset, size, n_waits, waits,
                                    done, status);
}

INTERPOSED cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                                         const size_t *offset, const size_t *global,
                                         const size_t *local, cl_uint n_waits,
                                         const cl_event *waits, cl_event *done) {
    g_atomic_int_inc(&launches);
    if (launches_fail)
        return CL_OUT_OF_RESOURCES;
    if (!launches_abort)
        return REAL(clEnqueueNDRangeKernel)(queue, kernel, rank, offset, global, local, n_waits,
                                            waits, done);
    if (!done)
        return CL_SUCCESS;
    cl_context context = NULL;
    clGetCommandQueueInfo(queue, CL_QUEUE_CONTEXT, sizeof(cl_context), &context, NULL);
    *done = clCreateUserEvent(context, NULL);
    return clSetUserEventStatus(*done, CL_OUT_OF_RESOURCES);
}

INTERPOSED cl_int clEnqueueBarrierWithWaitList(cl_command_queue queue, cl_uint n_waits,
                                               const cl_event *waits, cl_event *done) {
    return lost_after_launches && launches
               ? CL_OUT_OF_RESOURCES
               : REAL(clEnqueueBarrierWithWaitList)(queue, n_waits, waits, done);
}

INTERPOSED cl_int clFinish(cl_command_queue queue) {
    return lost_after_launches && launches ? CL_OUT_OF_RESOURCES : REAL(clFinish)(queue);
}

/* Else, on a CPU driver, what a kernel writes is in the host's copy at once. */
INTERPOSED cl_int clGetDeviceInfo(cl_device_id device, cl_device_info name, size_t size,
                                  void *value, size_t *actual_size) {
    cl_int status = REAL(clGetDeviceInfo)(device, name, size, value, actual_size);
    if (lost_after_launches && name == CL_DEVICE_HOST_UNIFIED_MEMORY && value)
        *(cl_bool *)value = CL_FALSE;
    return status;
}

static GstBuffer *through(const char *description, const GstVideoInfo *info) {
    g_autoptr(GstHarness) harness = test_harness_new(description, info);
    GstBuffer *buffer = test_buffer_new(info, 90, TRUE);
    /* Something to blur. */
    gst_buffer_memset(buffer, info->stride[0] * info->height / 2, 200, 4 * info->stride[0]);
    gst_dnn_attach_results(buffer, test_results_new(info->width, info->height));
    return gst_harness_push_and_pull(harness, buffer);
}

/* Padding included. */
static int largest_difference(GstBuffer *a, GstBuffer *b) {
    GstMapInfo left;
    GstMapInfo right;
    fail_unless(gst_buffer_map(a, &left, GST_MAP_READ));
    fail_unless(gst_buffer_map(b, &right, GST_MAP_READ));
    fail_unless_equals_uint64(left.size, right.size);
    int largest = 0;
    for (gsize i = 0; i < left.size; i++)
        largest = MAX(largest, ABS(left.data[i] - right.data[i]));
    gst_buffer_unmap(b, &right);
    gst_buffer_unmap(a, &left);
    return largest;
}

GST_START_TEST(draws_what_the_cpu_draws) {
    for (int format = 0; format < TEST_N_FORMATS; format++) {
        GstVideoInfo info = test_video_info(test_format(format), 641, 361);
        launches = 0;
        g_autoptr(GstBuffer) expected = through("dnnoverlay", &info);
        fail_unless_equals_int(launches, 0);
        g_autoptr(GstBuffer) actual = through("clupload ! dnnoverlay ! cldownload", &info);
        fail_unless(launches > 0);
        assert_near(largest_difference(actual, expected), 0, 1);
    }
}
GST_END_TEST

#define BLUR "dnnoverlay blur-classes=hand show-boxes=false show-labels=false show-keypoints=false"

GST_START_TEST(blurs_as_the_cpu_blurs) {
    /* The first blur on a device is preceded by its verification. */
    GstVideoInfo first = test_video_info(GST_VIDEO_FORMAT_NV12, 320, 180);
    gst_buffer_unref(through("clupload ! " BLUR " ! cldownload", &first));
    for (int format = 0; format < TEST_N_ALL_FORMATS; format++) {
        GstVideoInfo info = test_video_info(test_format(format), 321, 181);
        g_autoptr(GstBuffer) plain = through("identity", &info);
        g_autoptr(GstBuffer) expected = through(BLUR, &info);
        launches = 0;
        g_autoptr(GstBuffer) actual = through("clupload ! " BLUR " ! cldownload", &info);
        fail_unless_equals_int(launches, 2);
        fail_unless_equals_int(largest_difference(actual, expected), 0);
        fail_unless(largest_difference(actual, plain) > 50);
    }
}
GST_END_TEST

static gboolean *const faults[] = {&launches_fail, &launches_abort, &lost_after_launches};

GST_START_TEST(a_failing_device_lets_nothing_through_unblurred) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_I420, 320, 240);
    g_autoptr(GstBuffer) expected = through(BLUR, &info);
    launches = 0;
    *faults[__i__] = TRUE;
    g_autoptr(GstBuffer) actual = through("clupload ! " BLUR, &info);
    *faults[__i__] = FALSE;
    fail_unless(launches > 0);
    fail_unless_equals_int(largest_difference(actual, expected), 0);
}
GST_END_TEST

/* A frame that is newest on the device, so that any look at it from the host shows. */
static GstBuffer *device_frame(const GstVideoInfo *info) {
    return through("clupload ! dnnoverlay show-boxes=false show-labels=false", info);
}

static GstHarness *device_harness(const char *description, const GstVideoInfo *info) {
    GstHarness *harness = gst_harness_new_parse(description);
    GstCaps *caps = gst_video_info_to_caps(info);
    gst_caps_set_features(caps, 0, gst_caps_features_new_single(GST_DNN_CAPS_FEATURE_CL_MEMORY));
    gst_harness_set_src_caps(harness, caps);
    return harness;
}

static const char *const filters[] = {"dnnoverlay", "overlay", BLUR,
                                      "dnnpublish location=/dev/null"};

GST_START_TEST(reads_nothing_back) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 640, 360);
    g_autoptr(GstHarness) harness = device_harness(filters[__i__], &info);
    GstBuffer *input = device_frame(&info);
    host_accesses = 0;
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, input);
    fail_unless(gst_dnn_buffer_context(output));
    fail_unless_equals_int(host_accesses, 0);
    g_free(test_to_rgba(&info, output));
    fail_unless(host_accesses > 0);
}
GST_END_TEST

GST_START_TEST(copies_a_shared_frame_on_the_device) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 640, 360);
    g_autoptr(GstHarness) harness = device_harness(__i__ ? BLUR : "dnnoverlay", &info);
    g_autoptr(GstBuffer) shared = device_frame(&info);
    g_autoptr(GstBuffer) twin = device_frame(&info);
    host_accesses = 0;
    g_autoptr(GstBuffer) output = gst_harness_push_and_pull(harness, gst_buffer_ref(shared));
    fail_unless_equals_int(host_accesses, 0);
    fail_unless_equals_int(largest_difference(shared, twin), 0);
    fail_unless(largest_difference(output, twin) > 50);
}
GST_END_TEST

GST_START_TEST(follows_a_change_of_memory) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_RGB, 320, 240);
    g_autoptr(GstHarness) harness = device_harness("dnnoverlay", &info);
    g_autoptr(GstCaps) device_caps = gst_pad_get_current_caps(harness->srcpad);
    for (int i = 0; i < 4; i++) {
        gboolean on_device = i % 2;
        GstBuffer *input = device_frame(&info);
        gst_harness_set_src_caps(harness, on_device ? gst_caps_ref(device_caps)
                                                    : gst_video_info_to_caps(&info));
        launches = 0;
        gst_buffer_unref(gst_harness_push_and_pull(harness, input));
        fail_unless_equals_int(launches > 0, on_device);
    }
}
GST_END_TEST

GST_START_TEST(a_failing_device_leaves_the_drawing_to_the_cpu) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_I420, 320, 240);
    launches_fail = TRUE;
    g_autoptr(GstBuffer) expected = through("dnnoverlay", &info);
    g_autoptr(GstBuffer) actual = through("clupload ! dnnoverlay", &info);
    fail_unless_equals_int(largest_difference(actual, expected), 0);

    g_autoptr(GstElement) pipeline = gst_parse_launch(
        "handtestsrc num-buffers=3 attach-truth=true ! clupload ! dnnoverlay ! fakesink", NULL);
    int n_warnings = 0;
    fail_if(test_play(pipeline, &n_warnings));
    fail_unless_equals_int(n_warnings, 0);
    launches_fail = FALSE;
}
GST_END_TEST

GST_START_TEST(a_frame_that_nobody_can_blur_is_dropped) {
    GstVideoInfo info = test_video_info(GST_VIDEO_FORMAT_NV12, 320, 240);
    g_autoptr(GstHarness) harness = device_harness(BLUR, &info);
    GstBuffer *input = device_frame(&info);
    launches_fail = reads_fail = TRUE;
    GstFlowReturn flow = gst_harness_push(harness, input);
    launches_fail = reads_fail = FALSE;
    fail_unless_equals_int(flow, GST_FLOW_OK);
    fail_unless_equals_int(gst_harness_buffers_received(harness), 0);
}
GST_END_TEST

GST_START_TEST(overlay_downloads_for_its_display) {
    g_autoptr(GstElement) pipeline =
        gst_parse_launch("handtestsrc num-buffers=3 attach-truth=true ! clupload ! overlay "
                         "video-sink=\"capsfilter caps=video/x-raw,format=BGRx ! fakesink\"",
                         NULL);
    launches = 0;
    fail_if(test_play(pipeline, NULL));
    fail_unless(launches >= 3);
}
GST_END_TEST

static Suite *device_suite(void) {
    Suite *suite = suite_create("dnnoverlay-device");
    TCase *cases = tcase_create("all");
    suite_add_tcase(suite, cases);
    tcase_add_test(cases, draws_what_the_cpu_draws);
    tcase_add_test(cases, blurs_as_the_cpu_blurs);
    tcase_add_loop_test(cases, a_failing_device_lets_nothing_through_unblurred, 0,
                        G_N_ELEMENTS(faults));
    tcase_add_loop_test(cases, reads_nothing_back, 0, G_N_ELEMENTS(filters));
    tcase_add_loop_test(cases, copies_a_shared_frame_on_the_device, 0, 2);
    tcase_add_test(cases, follows_a_change_of_memory);
    tcase_add_test(cases, a_failing_device_leaves_the_drawing_to_the_cpu);
    tcase_add_test(cases, a_frame_that_nobody_can_blur_is_dropped);
    tcase_add_test(cases, overlay_downloads_for_its_display);
    return suite;
}

int main(int argc, char **argv) {
    /* A driver's threads do not survive a fork. */
    g_setenv("CK_FORK", "no", TRUE);
    gst_check_init(&argc, &argv);
    if (!dnn_cl_has_device())
        return test_skip_program("opencl", "there is no device");
    return gst_check_run_suite(device_suite(), "dnnoverlay-device", __FILE__);
}
