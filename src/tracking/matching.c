/* Decides which object continues which track, in rounds from the best evidence to the weakest. */
#include <math.h>

#include "src/results/box.h"
#include "src/tracking/assignment.h"
#include "src/tracking/track.h"

/* A weak detection, or one of another class, has to fit this well. */
#define CLOSE_OVERLAP 0.5F
/* Where a track could go either way, these favour its own class and the track seen last. */
#define OTHER_CLASS_SHARE 0.5F
#define MISSED_SHARE 0.8F
/* How far a box may be from where it was expected, in standard deviations; but at most so many of
 * its own sizes, and at least so many if the frame before had it. */
#define REACH_IN_SPREADS 2.5F
#define MOST_REACH 2.0F
#define LEAST_REACH 1.25F
/* The overlap of two boxes of about one size and shape, if they had the same centre. */
#define SIMILAR_SHAPE 0.5F

/* Of the gain, for an object that looks nothing like the track. */
#define UNLIKE_SHARE 0.05F

/* What it is worth that the object continues the track; 0 if it cannot. */
typedef float (*Round)(const DnnTrackerOptions *options, const DnnObject *object,
                       const DnnTrack *track);

static bool is_strong(const DnnTrackerOptions *options, const DnnObject *object) {
    return !object->predicted && object->confidence >= options->threshold;
}

static float overlap_gain(const DnnObject *object, const DnnTrack *track, float least) {
    float overlap = dnn_box_overlap(object->box, track->expected);
    bool same_class = object->label == track->label;
    if (overlap < (same_class ? least : MAX(least, CLOSE_OVERLAP)))
        return 0;
    return overlap * (same_class ? 1 : OTHER_CLASS_SHARE) * (track->missed ? MISSED_SHARE : 1);
}

static float strong_round(const DnnTrackerOptions *options, const DnnObject *object,
                          const DnnTrack *track) {
    return is_strong(options, object) && track->id
               ? overlap_gain(object, track, options->min_overlap)
               : 0;
}

/* A half-hidden object scores low, but is where its track expects it. */
static float weak_round(const DnnTrackerOptions *options, const DnnObject *object,
                        const DnnTrack *track) {
    return !object->predicted && track->id
               ? overlap_gain(object, track, MAX(options->min_overlap, CLOSE_OVERLAP))
               : 0;
}

static float unconfirmed_round(const DnnTrackerOptions *options, const DnnObject *object,
                               const DnnTrack *track) {
    return is_strong(options, object) ? overlap_gain(object, track, options->min_overlap) : 0;
}

/* Of an object near `place`: 1 at its centre and with its shape, down to 0. */
static float nearness(DnnBox box, DnnBox place, float reach) {
    float dx = (box.x0 + box.x1 - place.x0 - place.x1) / 2;
    float dy = (box.y0 + box.y1 - place.y0 - place.y1) / 2;
    float distance = sqrtf(dx * dx + dy * dy);
    DnnBox centred = {box.x0 - dx, box.y0 - dy, box.x1 - dx, box.y1 - dy};
    float similarity = distance < reach ? dnn_box_overlap(centred, place) : 0;
    return similarity >= SIMILAR_SHAPE ? similarity * (1 - distance / reach) : 0;
}

static float reach_of(const DnnTrack *track) {
    return track->size *
           CLAMP(REACH_IN_SPREADS * track->spread, track->missed ? 0 : LEAST_REACH, MOST_REACH);
}

/* A fast object leaves its box behind before its speed is known, and again whenever it turns; the
 * more so if frames are skipped. */
static float distance_round(const DnnTrackerOptions *options, const DnnObject *object,
                            const DnnTrack *track) {
    if (!is_strong(options, object) || object->label != track->label)
        return 0;
    float reach = reach_of(track);
    float onward = nearness(object->box, track->expected, reach);
    float turned = track->missed ? 0 : nearness(object->box, track->detected, reach);
    return MAX(onward, turned);
}

/* Upstream has either repeated the last detection or moved it. */
static float predicted_round(const DnnTrackerOptions *options, const DnnObject *object,
                             const DnnTrack *track) {
    if (!object->predicted || object->label != track->label)
        return 0;
    float overlap = MAX(dnn_box_overlap(object->box, track->detected),
                        dnn_box_overlap(object->box, track->expected));
    return overlap >= options->min_overlap ? overlap * (track->missed ? MISSED_SHARE : 1) : 0;
}

static DnnBox with_reach(DnnBox box, float reach) {
    float x = (box.x0 + box.x1) / 2;
    float y = (box.y0 + box.y1) / 2;
    return dnn_box_unite(box, (DnnBox){x - reach, y - reach, x + reach, y + reach});
}

/* It meets every box that a round could accept. */
static DnnBox search_area(const DnnTrack *track) {
    float reach = reach_of(track);
    return dnn_box_unite(with_reach(track->expected, reach),
                         with_reach(track->detected, track->missed ? 0 : reach));
}

static bool may_continue(const DnnTrackingFrame *frame, const DnnDetection *detection,
                         const DnnTrack *track) {
    const DnnTrack *parent = dnn_frame_parent_track(frame, detection);
    return detection->track < 0 && track->detection < 0 &&
           track->parent == (parent ? parent->serial : 0) &&
           (!frame->options->match_classes || detection->object->label == track->label);
}

static void find_candidates(const DnnTrackingFrame *frame, int depth, GArray *candidates) {
    int n_tracks = (int)frame->tracks->len;
    g_autofree DnnBox *boxes = g_new0(DnnBox, frame->n_detections);
    g_autofree DnnBox *expected = g_new(DnnBox, n_tracks);
    g_autofree DnnBox *areas = g_new(DnnBox, n_tracks);
    for (int i = 0; i < frame->n_detections; i++) {
        const DnnDetection *detection = &frame->detections[i];
        bool takes_part =
            detection->depth == depth && (!depth || dnn_frame_parent_track(frame, detection));
        boxes[i] = takes_part ? detection->object->box
                              : (DnnBox){INFINITY, INFINITY, -INFINITY, -INFINITY};
    }
    for (int i = 0; i < n_tracks; i++) {
        expected[i] = dnn_frame_track(frame, i)->expected;
        areas[i] = search_area(dnn_frame_track(frame, i));
    }
    dnn_pairs_find(boxes, frame->n_detections, expected, areas, n_tracks, candidates);
}

/* A factor for the gain. One that looks nothing like a hidden object cannot be it. */
static float likeness(const DnnTrackerOptions *options, const DnnObject *object,
                      const DnnTrack *track) {
    const float *embedding = dnn_object_payload(object, DNN_PAYLOAD_EMBEDDING, NULL);
    if (!options->reid_age || !embedding || !track->appearance.sum)
        return 1;
    float unlike = options->reid_threshold / 3;
    float share =
        (dnn_appearance_similarity(&track->appearance, embedding) - unlike) / (1 - unlike);
    return share > 0 ? MAX(share * share, UNLIKE_SHARE) : track->missed ? 0 : UNLIKE_SHARE;
}

/* Candidates that an earlier round has settled are removed, so later rounds cost little. */
static void run_round(const DnnTrackingFrame *frame, Round round, GArray *candidates) {
    guint n_open = 0;
    g_autofree DnnPair *pairs = g_new(DnnPair, candidates->len);
    int n_pairs = 0;
    for (guint i = 0; i < candidates->len; i++) {
        DnnPair pair = g_array_index(candidates, DnnPair, i);
        const DnnDetection *detection = &frame->detections[pair.row];
        const DnnTrack *track = dnn_frame_track(frame, pair.column);
        if (!may_continue(frame, detection, track))
            continue;
        g_array_index(candidates, DnnPair, n_open++) = pair;
        pair.gain = round(frame->options, detection->object, track);
        if (pair.gain > 0)
            pair.gain *= likeness(frame->options, detection->object, track);
        if (pair.gain > 0)
            pairs[n_pairs++] = pair;
    }
    g_array_set_size(candidates, n_open);
    g_autofree int *chosen = g_new(int, frame->n_detections);
    dnn_assign(pairs, n_pairs, frame->n_detections, (int)frame->tracks->len, chosen);
    for (int i = 0; i < frame->n_detections; i++) {
        if (chosen[i] < 0)
            continue;
        frame->detections[i].track = chosen[i];
        dnn_frame_track(frame, chosen[i])->detection = i;
    }
}

void dnn_match_detections(const DnnTrackingFrame *frame, int depth) {
    static const Round rounds[] = {predicted_round, strong_round, weak_round, unconfirmed_round,
                                   distance_round};
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(DnnPair));
    find_candidates(frame, depth, candidates);
    for (size_t i = 0; candidates->len && i < G_N_ELEMENTS(rounds); i++)
        run_round(frame, rounds[i], candidates);
}
