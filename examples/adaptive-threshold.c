/* Runs an application's own OpenCL kernel on video frames while they lie on the device: a pixel
 * turns black where it is darker than its surroundings, and white elsewhere.
 *
 *   adaptive-threshold [SOURCE [SINK]]      each a piece of a pipeline, as for gst-launch-1.0
 *   adaptive-threshold v4l2src
 *
 *   cc adaptive-threshold.c -DCL_TARGET_OPENCL_VERSION=120 \
 *       $(pkg-config --cflags --libs gstreamer-dnn-1.0 OpenCL) */
#include <gst/dnn/opencl.h>
#include <gst/video/video.h>
#include <stdlib.h>

static const char *kernel_source =
    "#define RADIUS 7\n"
    "#define MARGIN 5\n"
    "kernel void threshold(global const uchar *in, global uchar *out, int offset, int stride) {\n"
    "    int x = get_global_id(0), width = get_global_size(0);\n"
    "    int y = get_global_id(1), height = get_global_size(1);\n"
    "    int sum = 0, count = 0;\n"
    "    for (int v = max(y - RADIUS, 0); v <= min(y + RADIUS, height - 1); v++)\n"
    "        for (int u = max(x - RADIUS, 0); u <= min(x + RADIUS, width - 1); u++, count++)\n"
    "            sum += in[offset + v * stride + u];\n"
    "    int at = offset + y * stride + x;\n"
    "    out[at] = (in[at] + MARGIN) * count < sum ? 0 : 255;\n"
    "}\n";

static cl_kernel build_kernel(GstDnnClContext *context) {
    cl_device_id device = gst_dnn_cl_context_get_device(context);
    cl_program program = clCreateProgramWithSource(gst_dnn_cl_context_get_handle(context), 1,
                                                   &kernel_source, NULL, NULL);
    if (!program)
        return NULL;
    cl_kernel kernel = clBuildProgram(program, 1, &device, "", NULL, NULL) == CL_SUCCESS
                           ? clCreateKernel(program, "threshold", NULL)
                           : NULL;
    clReleaseProgram(program);
    return kernel;
}

/* Nothing waits for the kernel. It is on the context's queue, so whoever maps `out` next, on the
 * device or on the host, gets its result. */
static gboolean run_kernel(cl_kernel kernel, GstMemory *in, GstMemory *out,
                           const GstVideoInfo *info) {
    GstDnnClContext *context = gst_dnn_cl_memory_get_context(in);
    GstMapInfo source;
    GstMapInfo target;
    if (!gst_memory_map(in, &source, GST_MAP_READ | GST_DNN_MAP_CL))
        return FALSE;
    gboolean ok = gst_memory_map(out, &target, GST_MAP_WRITE | GST_DNN_MAP_CL);
    if (ok) {
        cl_int offset = (cl_int)info->offset[0];
        size_t size[] = {info->width, info->height};
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &source.data);
        clSetKernelArg(kernel, 1, sizeof(cl_mem), &target.data);
        clSetKernelArg(kernel, 2, sizeof(cl_int), &offset);
        clSetKernelArg(kernel, 3, sizeof(cl_int), &info->stride[0]);
        ok = clEnqueueNDRangeKernel(gst_dnn_cl_context_get_queue(context), kernel, 2, NULL, size,
                                    NULL, 0, NULL, NULL) == CL_SUCCESS;
        gst_memory_unmap(out, &target);
    }
    gst_memory_unmap(in, &source);
    return ok;
}

static GstVideoInfo layout_of(GstPad *pad, GstBuffer *buffer) {
    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(pad);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    GstVideoInfo info;
    gst_video_info_from_caps(&info, caps);
    if (meta) {
        info.offset[0] = meta->offset[0];
        info.stride[0] = meta->stride[0];
    }
    return info;
}

/* The kernel reads its neighbours, so it writes to new memory, which then takes the old one's
 * place. */
static GstPadProbeReturn on_frame(GstPad *pad, GstPadProbeInfo *probe, gpointer kernel) {
    GstBuffer *buffer = probe->data = gst_buffer_make_writable(probe->data);
    GstVideoInfo info = layout_of(pad, buffer);
    GstMemory *in = gst_buffer_peek_memory(buffer, 0);
    GstMemory *out = gst_allocator_alloc(in->allocator, in->size, NULL);
    gboolean ok = run_kernel(kernel, in, out, &info);
    gst_buffer_replace_all_memory(buffer, out);
    if (ok)
        return GST_PAD_PROBE_OK;
    GST_ELEMENT_ERROR(GST_PAD_PARENT(pad), RESOURCE, FAILED, ("the kernel did not start"), (NULL));
    return GST_PAD_PROBE_DROP;
}

static void play(GstElement *pipeline, GstDnnClContext *context, cl_kernel kernel, GError **error) {
    g_autoptr(GstContext) shared = gst_dnn_cl_context_to_gst_context(context);
    g_autoptr(GstElement) download = gst_bin_get_by_name(GST_BIN(pipeline), "download");
    g_autoptr(GstPad) pad = gst_element_get_static_pad(download, "sink");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    gst_element_set_context(pipeline, shared);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, on_frame, kernel, NULL);

    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstMessage) end =
        gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR)
        gst_message_parse_error(end, error, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
}

static void run(const char *source, const char *sink, GstDnnClContext *context, GError **error) {
    g_autofree char *description =
        g_strdup_printf("%s ! videoconvert ! clupload ! video/x-raw(memory:CLMemory),format=GRAY8 "
                        "! cldownload name=download ! %s",
                        source, sink);
    g_autoptr(GstElement) pipeline =
        gst_parse_launch_full(description, NULL, GST_PARSE_FLAG_FATAL_ERRORS, error);
    if (!pipeline)
        return;
    cl_kernel kernel = build_kernel(context);
    if (!kernel) {
        g_set_error_literal(error, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_FAILED,
                            "the kernel does not build");
        return;
    }
    play(pipeline, context, kernel, error);
    clReleaseKernel(kernel);
}

int main(int argc, char **argv) {
    gst_init(&argc, &argv);
    g_autoptr(GError) error = NULL;
    g_autoptr(GstDnnClContext) context = gst_dnn_cl_context_new(NULL, &error);
    if (context)
        run(argc > 1 ? argv[1] : "handtestsrc is-live=true",
            argc > 2 ? argv[2] : "videoconvert ! autovideosink", context, &error);
    if (error)
        g_printerr("%s\n", error->message);
    return error ? EXIT_FAILURE : EXIT_SUCCESS;
}
