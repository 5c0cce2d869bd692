/* Scores dnntrack on MOTChallenge sequences, whose detections it gets as ROI metas.
 *
 *   bench-mot [--tracker "dnntrack min-hits=1"] [--output FOLDER] SEQUENCE...
 *
 * A sequence is a folder with seqinfo.ini, det/det.txt and gt/gt.txt. */
#include <stdio.h>

#include "gst/meta/results.h"
#include "src/base/error.h"
#include "tests/motion/clear-mot.h"
#include "tests/support/video.h"

enum { FRAME, ID, LEFT, TOP, WIDTH, HEIGHT, CONFIDENCE, N_COLUMNS };

static char *tracker;
static char *output;

/* DnnResults for each frame, clipped to it. The format counts frames and pixels from 1, for
 * detections and truth alike. Truth with a confidence of 0 is not to be scored. */
static GPtrArray *read_boxes(const char *folder, const char *name, const GstVideoInfo *info,
                             int length, GError **error) {
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, error))
        return NULL;
    GPtrArray *frames = g_ptr_array_new_with_free_func((GDestroyNotify)dnn_results_free);
    for (int i = 0; i < length; i++)
        g_ptr_array_add(frames, dnn_results_new(info->width, info->height, 1, 1));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ",", -1);
        float row[N_COLUMNS] = {0};
        for (int i = 0; i < N_COLUMNS && fields[i]; i++)
            row[i] = (float)g_ascii_strtod(fields[i], NULL);
        if (row[FRAME] < 1 || row[FRAME] > (float)length || row[CONFIDENCE] == 0)
            continue;
        DnnObject *object = dnn_object_new();
        object->box = (DnnBox){row[LEFT], row[TOP], row[LEFT] + row[WIDTH], row[TOP] + row[HEIGHT]};
        object->track_id = (int)row[ID];
        object->confidence = row[CONFIDENCE];
        dnn_results_add(frames->pdata[(int)row[FRAME] - 1], object);
    }
    return frames;
}

static GstBuffer *buffer_with_rois(const DnnResults *detections, int frame, int rate) {
    GstBuffer *buffer = gst_buffer_new();
    GST_BUFFER_PTS(buffer) = gst_util_uint64_scale_int(GST_SECOND, frame, rate);
    for (guint i = 0; i < detections->objects->len; i++) {
        const DnnObject *object = dnn_results_object(detections, i);
        DnnPixelBox box = dnn_box_round(object->box);
        gst_video_region_of_interest_meta_add_param(
            gst_buffer_add_video_region_of_interest_meta(buffer, "person", box.x, box.y, box.width,
                                                         box.height),
            gst_structure_new("detection", "confidence", G_TYPE_DOUBLE, (double)object->confidence,
                              NULL));
    }
    return buffer;
}

static void write_tracks(GString *text, const DnnResults *results, int frame) {
    for (guint i = 0; i < results->objects->len; i++) {
        const DnnObject *object = dnn_results_object(results, i);
        DnnPixelBox box = dnn_box_round(object->box);
        if (object->track_id)
            g_string_append_printf(text, "%d,%d,%d,%d,%d,%d,1,-1,-1,-1\n", frame + 1,
                                   object->track_id, box.x, box.y, box.width, box.height);
    }
}

static MotScore track(const GstVideoInfo *info, const GPtrArray *detections, const GPtrArray *truth,
                      GString *tracks) {
    MotScore score = {0};
    g_autoptr(GHashTable) last_match = g_hash_table_new(NULL, NULL);
    g_autoptr(GstHarness) harness = gst_harness_new_parse(tracker ? tracker : "dnntrack");
    gst_harness_set_src_caps(harness, gst_video_info_to_caps(info));
    for (int i = 0; i < (int)detections->len; i++) {
        g_autoptr(GstBuffer) buffer = gst_harness_push_and_pull(
            harness, buffer_with_rois(detections->pdata[i], i, info->fps_n));
        mot_score_frame(&score, last_match, truth->pdata[i], gst_dnn_peek_results(buffer));
        write_tracks(tracks, gst_dnn_peek_results(buffer), i);
    }
    return score;
}

static void print_score(const char *name, MotScore score) {
    printf("%-16s %6.1f %7d %7d %7d %8d\n", name, mot_accuracy(score), score.truths, score.misses,
           score.false_alarms, score.switches);
}

static gboolean run(const char *folder, MotScore *total, GError **error) {
    g_autofree char *path = g_build_filename(folder, "seqinfo.ini", NULL);
    g_autoptr(GKeyFile) file = g_key_file_new();
    if (!g_key_file_load_from_file(file, path, G_KEY_FILE_NONE, error))
        return FALSE;
    static const char *const keys[] = {"imWidth", "imHeight", "frameRate", "seqLength"};
    int values[G_N_ELEMENTS(keys)];
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if ((values[i] = g_key_file_get_integer(file, "Sequence", keys[i], NULL)) <= 0)
            return dnn_fail(error, DNN_ERROR_INVALID, "seqinfo.ini has no %s", keys[i]);
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_GRAY8, values[0], values[1]);
    info.fps_n = values[2];

    g_autoptr(GPtrArray) detections = read_boxes(folder, "det/det.txt", &info, values[3], error);
    g_autoptr(GPtrArray) truth =
        detections ? read_boxes(folder, "gt/gt.txt", &info, values[3], error) : NULL;
    if (!truth)
        return FALSE;
    g_autoptr(GString) tracks = g_string_new(NULL);
    MotScore score = track(&info, detections, truth, tracks);
    g_autofree char *name = g_path_get_basename(folder);
    print_score(name, score);
    *total = (MotScore){total->truths + score.truths, total->misses + score.misses,
                        total->false_alarms + score.false_alarms, total->switches + score.switches};
    g_autofree char *target = output ? g_strdup_printf("%s/%s.txt", output, name) : NULL;
    return !target || g_file_set_contents(target, tracks->str, -1, error);
}

int main(int argc, char **argv) {
    GOptionEntry options[] = {
        {"tracker", 0, 0, G_OPTION_ARG_STRING, &tracker, "The element and its properties", "TEXT"},
        {"output", 0, 0, G_OPTION_ARG_FILENAME, &output, "Where to write the tracks", "FOLDER"},
        {0}};
    g_autoptr(GOptionContext) context = g_option_context_new("SEQUENCE...");
    g_option_context_add_main_entries(context, options, NULL);
    g_option_context_add_group(context, gst_init_get_option_group());
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc < 2) {
        g_printerr("%s\n", error ? error->message : "name at least one sequence's folder");
        return 2;
    }
    printf("%-16s %6s %7s %7s %7s %8s\n", "sequence", "MOTA", "boxes", "missed", "false",
           "switches");
    MotScore total = {0};
    for (int i = 1; i < argc; i++) {
        if (!run(argv[i], &total, &error)) {
            g_printerr("%s: %s\n", argv[i], error->message);
            return 1;
        }
    }
    print_score("all", total);
    return 0;
}
