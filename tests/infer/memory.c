/* CLMemory by itself and among ordinary elements. Odd runs pose as a GPU with memory of its own. */
#include <gst/dnn/opencl.h>

#include "tests/infer/rig.h"

#define SIZE 5000

static GstMemory *new_memory(gboolean discrete) {
    test_cl.discrete_gpu = discrete;
    g_autoptr(GstDnnClContext) context = gst_dnn_cl_context_new(NULL, NULL);
    fail_unless(context);
    g_autoptr(GstAllocator) allocator = gst_dnn_cl_allocator_new(context);
    return gst_allocator_alloc(allocator, SIZE, NULL);
}

static void fill_on_host(GstMemory *memory, guint8 value) {
    GstMapInfo map;
    fail_unless(gst_memory_map(memory, &map, GST_MAP_WRITE));
    memset(map.data, value, map.size);
    gst_memory_unmap(memory, &map);
}

static void fill_on_device(GstMemory *memory, guint8 value) {
    GstMapInfo map;
    fail_unless(gst_memory_map(memory, &map, GST_MAP_WRITE | GST_DNN_MAP_CL));
    cl_command_queue queue = gst_dnn_cl_context_get_queue(gst_dnn_cl_memory_get_context(memory));
    fail_if(clEnqueueFillBuffer(queue, (cl_mem)map.data, &value, 1, 0, map.size, 0, NULL, NULL));
    gst_memory_unmap(memory, &map);
}

static void look_on_device(GstMemory *memory) {
    GstMapInfo map;
    fail_unless(gst_memory_map(memory, &map, GST_MAP_READ | GST_DNN_MAP_CL));
    gst_memory_unmap(memory, &map);
}

static void assert_filled(GstMemory *memory, guint8 value) {
    GstMapInfo map;
    fail_unless(gst_memory_map(memory, &map, GST_MAP_READ));
    gsize n_equal = 0;
    while (n_equal < map.size && map.data[n_equal] == value)
        n_equal++;
    fail_unless_equals_int(n_equal, map.size);
    gst_memory_unmap(memory, &map);
}

static void assert_moved(long up, long down) {
    fail_unless_equals_int(test_cl.bytes_written, up);
    fail_unless_equals_int(test_cl.bytes_read, down);
}

GST_START_TEST(bytes_move_only_when_the_other_side_asks) {
    g_autoptr(GstMemory) memory = new_memory(__i__);
    fill_on_host(memory, 1);
    assert_filled(memory, 1);
    assert_moved(0, 0);
    look_on_device(memory);
    look_on_device(memory);
    assert_filled(memory, 1);
    assert_moved(SIZE, 0);
    fill_on_device(memory, 2);
    fill_on_device(memory, 3);
    assert_moved(SIZE, 0);
    assert_filled(memory, 3);
    assert_filled(memory, 3);
    look_on_device(memory);
    assert_moved(SIZE, SIZE);
}
GST_END_TEST

GST_START_TEST(copies_are_made_where_the_contents_are) {
    g_autoptr(GstMemory) memory = new_memory(__i__);
    fill_on_host(memory, 1);
    g_autoptr(GstMemory) first = gst_memory_copy(memory, 0, -1);
    assert_moved(0, 0);
    fill_on_device(memory, 2);
    g_autoptr(GstMemory) second = gst_memory_copy(memory, 0, -1);
    g_autoptr(GstMemory) part = gst_memory_copy(memory, 100, 50);
    fill_on_device(memory, 3);
    assert_moved(SIZE, 0);
    assert_filled(first, 1);
    assert_filled(second, 2);
    assert_filled(part, 2);
    fail_unless_equals_int(part->size, 50);
}
GST_END_TEST

GST_START_TEST(a_shared_part_maps_on_the_host_only) {
    GstMemory *memory = new_memory(__i__);
    fill_on_device(memory, 7);
    g_autoptr(GstMemory) part = gst_memory_share(memory, 100, 50);
    gst_memory_unref(memory);
    assert_filled(part, 7);
    GstMapInfo map;
    fail_if(gst_dnn_cl_memory_get_context(part));
    fail_if(gst_memory_map(part, &map, GST_MAP_READ | GST_DNN_MAP_CL));
}
GST_END_TEST

static gpointer complete_later(gpointer event) {
    g_usleep(100000);
    clSetUserEventStatus(event, CL_COMPLETE);
    return NULL;
}

/* A device that shares the host's memory would otherwise read the next frame's bytes. */
GST_START_TEST(the_host_waits_for_readers_before_it_writes) {
    g_autoptr(GstMemory) memory = new_memory(__i__);
    GstDnnClContext *context = gst_dnn_cl_memory_get_context(memory);
    cl_command_queue queue = gst_dnn_cl_context_get_queue(context);
    cl_event gate = clCreateUserEvent(gst_dnn_cl_context_get_handle(context), NULL);
    guint8 seen = 0;
    GstMapInfo map;
    fill_on_host(memory, 1);
    fail_unless(gst_memory_map(memory, &map, GST_MAP_READ | GST_DNN_MAP_CL));
    fail_if(clEnqueueReadBuffer(queue, (cl_mem)map.data, CL_FALSE, 0, 1, &seen, 1, &gate, NULL));
    gst_memory_unmap(memory, &map);
    GThread *thread = g_thread_new("gate", complete_later, gate);
    fill_on_host(memory, 2);
    g_thread_join(thread);
    clFinish(queue);
    clReleaseEvent(gate);
    fail_unless_equals_int(seen, 1);
}
GST_END_TEST

/* It starts after the memory's event and ends, late, before anyone else's next use. */
GST_START_TEST(work_on_another_queue_is_ordered_by_events) {
    g_autoptr(GstMemory) memory = new_memory(__i__);
    GstDnnClContext *context = gst_dnn_cl_memory_get_context(memory);
    cl_context handle = gst_dnn_cl_context_get_handle(context);
    cl_command_queue own =
        clCreateCommandQueue(handle, gst_dnn_cl_context_get_device(context), 0, NULL);
    cl_event gate = clCreateUserEvent(handle, NULL);
    fail_if(clEnqueueBarrierWithWaitList(gst_dnn_cl_context_get_queue(context), 1, &gate, NULL));
    fill_on_device(memory, 1);

    GstMapInfo map;
    fail_unless(gst_memory_map(memory, &map, GST_MAP_READWRITE | GST_DNN_MAP_CL));
    cl_event waits[] = {gst_dnn_cl_memory_get_event(memory), clCreateUserEvent(handle, NULL)};
    cl_event done = NULL;
    cl_int state = CL_COMPLETE;
    clGetEventInfo(waits[0], CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    fail_unless(state > CL_COMPLETE);
    fail_if(clEnqueueFillBuffer(own, (cl_mem)map.data, &(guint8){2}, 1, 0, SIZE, 2, waits, &done));
    clFlush(own);
    fail_unless(gst_dnn_cl_memory_add_event(memory, done, NULL));
    gst_memory_unmap(memory, &map);

    clSetUserEventStatus(gate, CL_COMPLETE);
    GThread *thread = g_thread_new("gate", complete_later, waits[1]);
    assert_filled(memory, 2);
    g_thread_join(thread);
    cl_event events[] = {gate, waits[0], waits[1], done};
    for (guint i = 0; i < G_N_ELEMENTS(events); i++)
        clReleaseEvent(events[i]);
    clReleaseCommandQueue(own);
}
GST_END_TEST

GST_START_TEST(a_buffer_outlives_its_pipeline) {
    test_cl.discrete_gpu = __i__;
    Rig *rig = rig_new("clupload ! dnninfer model=colors.json precision=fp32");
    GstBuffer *buffer = gst_harness_push_and_pull(rig->harness, rig_frame(rig, 1));
    rig_free(rig);
    fill_on_device(gst_buffer_peek_memory(buffer, 0), 9);
    assert_filled(gst_buffer_peek_memory(buffer, 0), 9);
    rig_assert_results(buffer, 1);
    gst_buffer_unref(buffer);
    fail_unless_equals_int(test_cl.references, 0);
}
GST_END_TEST

static gboolean has_pixels(GstBuffer *buffer, GstBuffer *expected) {
    GstMapInfo map;
    fail_unless(gst_buffer_map(expected, &map, GST_MAP_READ));
    gboolean same = gst_buffer_memcmp(buffer, 0, map.data, map.size) == 0;
    gst_buffer_unmap(expected, &map);
    return same;
}

GST_START_TEST(drawing_behind_a_tee_leaves_the_other_branch_unpainted) {
    test_cl.discrete_gpu = __i__;
    g_autoptr(Rig) rig = rig_new("clupload ! dnninfer model=spots.json precision=fp32 ! tee name=t "
                                 "t. ! dnnoverlay ! fakesink name=sink async=false t. ! identity");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(rig->harness->element), "sink");
    g_autoptr(GstBuffer) red = rig_plain_frame(rig, 0xFF0000);
    g_autoptr(GstBuffer) plain = gst_harness_push_and_pull(rig->harness, gst_buffer_ref(red));
    rig_finish(rig);
    g_autoptr(GstSample) sample = NULL;
    g_object_get(sink, "last-sample", &sample, NULL);
    GstBuffer *drawn = gst_sample_get_buffer(sample);
    fail_unless(gst_dnn_cl_memory_get_context(gst_buffer_peek_memory(drawn, 0)));
    fail_if(has_pixels(drawn, red));
    fail_unless(has_pixels(plain, red));
}
GST_END_TEST

GST_START_TEST(ordinary_elements_get_the_pixels_back) {
    test_cl.discrete_gpu = __i__;
    g_autoptr(Rig) rig =
        rig_new("clupload ! dnninfer model=colors.json precision=fp32 ! cldownload ! "
                "videoconvert ! video/x-raw,format=BGR ! identity");
    g_autoptr(GstBuffer) out =
        gst_harness_push_and_pull(rig->harness, rig_plain_frame(rig, 0x102030));
    g_autoptr(GstBuffer) swapped = rig_plain_frame(rig, 0x302010);
    fail_unless(has_pixels(out, swapped));
    fail_unless(test_cl.bytes_read < (long)rig->info.size);
}
GST_END_TEST

static const char *const takers[] = {"dnninfer backend=opencl", "clupload ! dnninfer"};

/* Buffers of the pool that is offered go to the network with one upload and no other copy. */
GST_START_TEST(upstream_is_offered_memory_that_the_device_reaches) {
    test_cl.discrete_gpu = __i__ % 2;
    g_autoptr(Rig) rig = rig_new("%s model=colors.json precision=fp32", takers[__i__ / 2]);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&rig->info);
    g_autoptr(GstQuery) query = gst_query_new_allocation(caps, TRUE);
    g_autoptr(GstBufferPool) pool = NULL;
    guint min = 0;
    fail_unless(gst_pad_peer_query(rig->harness->srcpad, query));
    gst_query_parse_nth_allocation_pool(query, 0, &pool, NULL, &min, NULL);
    fail_unless(min >= 4 && gst_buffer_pool_set_active(pool, TRUE));
    rig_pass(rig, 0, 1);
    long written = test_cl.bytes_written;
    guint64 counted = rig_count(rig, "bytes-uploaded");
    for (int i = 0; i < 20; i++) {
        GstBuffer *buffer = NULL;
        fail_unless_equals_int(gst_buffer_pool_acquire_buffer(pool, &buffer, NULL), GST_FLOW_OK);
        GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
        fail_unless(gst_dnn_cl_memory_get_context(memory));
        rig_paint(&rig->info, buffer, rig_color_of(i));
        g_autoptr(GstBuffer) out = gst_harness_push_and_pull(rig->harness, buffer);
        fail_unless(gst_buffer_peek_memory(out, 0) == memory);
        rig_assert_results(out, i);
    }
    fail_unless_equals_int(test_cl.bytes_written - written, 20 * rig->info.size);
    fail_unless_equals_int(rig_count(rig, "bytes-uploaded") - counted,
                           test_cl.discrete_gpu ? 20 * rig->info.size : 0);
    gst_buffer_pool_set_active(pool, FALSE);
}
GST_END_TEST

static void add_tests(TCase *cases) {
    tcase_add_loop_test(cases, bytes_move_only_when_the_other_side_asks, 0, 2);
    tcase_add_loop_test(cases, copies_are_made_where_the_contents_are, 0, 2);
    tcase_add_loop_test(cases, a_shared_part_maps_on_the_host_only, 0, 2);
    tcase_add_loop_test(cases, the_host_waits_for_readers_before_it_writes, 0, 2);
    tcase_add_loop_test(cases, work_on_another_queue_is_ordered_by_events, 0, 2);
    tcase_add_loop_test(cases, a_buffer_outlives_its_pipeline, 0, 2);
    tcase_add_loop_test(cases, drawing_behind_a_tee_leaves_the_other_branch_unpainted, 0, 2);
    tcase_add_loop_test(cases, ordinary_elements_get_the_pixels_back, 0, 2);
    tcase_add_loop_test(cases, upstream_is_offered_memory_that_the_device_reaches, 0, 4);
}

int main(int argc, char **argv) {
    return rig_main(argc, argv, add_tests);
}
