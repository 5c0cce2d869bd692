#include "gst/elements/handtestsrc/hand-pose.h"

#include <math.h>

typedef struct {
    const char *joints[DNN_FINGER_JOINTS];
    guint32 color;
    DnnPoint base;
    float angle;  /* of the first bone, clockwise from straight up */
    float spread; /* how far the angle swings */
    float curve;  /* added to the angle at each joint */
    float bones[DNN_FINGER_JOINTS - 1];
} Finger;

/* clang-format off */
static const Finger fingers[DNN_HAND_FINGERS] = {
    {{"thumb_cmc", "thumb_mcp", "thumb_ip", "thumb_tip"}, 0xFF6B6B,
     {-0.135F, -0.100F}, -0.74F, -0.10F, 0.06F, {0.185F, 0.150F, 0.120F}},
    {{"index_mcp", "index_pip", "index_dip", "index_tip"}, 0xFFD43B,
     {-0.140F, -0.460F}, -0.19F, -0.07F, 0.02F, {0.215F, 0.130F, 0.105F}},
    {{"middle_mcp", "middle_pip", "middle_dip", "middle_tip"}, 0x69DB7C,
     {-0.022F, -0.480F}, -0.02F, -0.01F, 0.00F, {0.240F, 0.150F, 0.110F}},
    {{"ring_mcp", "ring_pip", "ring_dip", "ring_tip"}, 0x4DABF7,
     {0.085F, -0.455F}, 0.14F, 0.05F, -0.02F, {0.220F, 0.140F, 0.105F}},
    {{"pinky_mcp", "pinky_pip", "pinky_dip", "pinky_tip"}, 0xDA77F2,
     {0.175F, -0.400F}, 0.34F, 0.10F, -0.03F, {0.170F, 0.105F, 0.092F}},
};
/* clang-format on */

/* The angles of the thumb's and the index finger's bones while their tips touch. */
static const float pinched[][DNN_FINGER_JOINTS - 1] = {{-1.1F, -0.8F, -0.45F},
                                                       {-0.9F, -1.9F, -2.7F}};

/* A curled finger's bones as seen from behind, in shares of their lengths. */
static const float curled[DNN_FINGER_JOINTS - 1] = {0.35F, -0.6F, -0.7F};
/* The angles of the thumb's bones when it is tucked in, and when it sticks out. */
static const float thumbs[][DNN_FINGER_JOINTS - 1] = {{-0.5F, 0.1F, 0.9F}, {-0.9F, -1.25F, -1.5F}};
/* By gesture from the fist on: a bit for each finger that is stretched, from the thumb up. */
static const int stretched[] = {0, 2, 6, 1, 1};

float dnn_gesture_turn(DnnGesture gesture) {
    return gesture == DNN_GESTURE_THUMB_UP ? 1.3F : gesture == DNN_GESTURE_THUMB_DOWN ? -1.75F : 0;
}

static DnnHandPose held_pose(int stretched_fingers) {
    DnnHandPose pose = {0};
    DnnPoint *joint = &pose.joints[1];
    for (int f = 0; f < DNN_HAND_FINGERS; f++) {
        const Finger *finger = &fingers[f];
        int is_out = stretched_fingers >> f & 1;
        *joint++ = finger->base;
        for (int b = 0; b < DNN_FINGER_JOINTS - 1; b++, joint++) {
            float length = finger->bones[b] * (f && !is_out ? curled[b] : 1);
            float heading = !f ? thumbs[is_out][b] : f == 2 && is_out ? 0.2F : finger->angle;
            *joint = (DnnPoint){joint[-1].x + length * sinf(heading),
                                joint[-1].y - length * cosf(heading)};
        }
    }
    return pose;
}

float dnn_wave(double seconds, double period) {
    return (float)sin(2 * G_PI * seconds / period);
}

DnnHandPose dnn_hand_pose_at(DnnGesture gesture, double seconds) {
    if (gesture >= DNN_GESTURE_FIST)
        return held_pose(stretched[gesture - DNN_GESTURE_FIST]);
    /* Clipping the wave makes the fingers rest at both ends. */
    float closure = CLAMP(0.5F + 0.8F * dnn_wave(seconds - 0.5, 2), 0, 1);
    DnnHandPose pose = {0};
    DnnPoint *joint = &pose.joints[1];
    for (int f = 0; f < DNN_HAND_FINGERS; f++) {
        const Finger *finger = &fingers[f];
        float angle = finger->angle + finger->spread * dnn_wave(seconds, 2.5);
        /* The fingers bend away in turn, which shortens them as seen from behind. */
        float bend = f ? 0.13F * (1 + dnn_wave(seconds - 0.25 * f, 2)) : 0;
        float pinch = gesture == DNN_GESTURE_PINCH && f < (int)G_N_ELEMENTS(pinched) ? closure : 0;
        bend *= 1 - pinch;
        *joint++ = finger->base;
        for (int b = 0; b < DNN_FINGER_JOINTS - 1; b++, joint++) {
            float length = finger->bones[b] * cosf(bend * (float)(b + 1));
            float heading = pinch > 0 ? angle + pinch * (pinched[f][b] - angle) : angle;
            *joint = (DnnPoint){joint[-1].x + length * sinf(heading),
                                joint[-1].y - length * cosf(heading)};
            angle += finger->curve;
        }
    }
    return pose;
}

DnnSkeleton *dnn_hand_skeleton_new(void) {
    static const int palm[][2] = {{0, 1}, {0, 5}, {5, 9}, {9, 13}, {13, 17}, {0, 17}};
    int n_palm = G_N_ELEMENTS(palm);
    DnnSkeleton *skeleton =
        dnn_skeleton_new(DNN_HAND_JOINTS, n_palm + DNN_HAND_FINGERS * (DNN_FINGER_JOINTS - 1));
    DnnBone *bone = skeleton->bones;
    for (int i = 0; i < n_palm; i++)
        *bone++ = (DnnBone){palm[i][0], palm[i][1], 0xF1F3F5};
    skeleton->names[0] = g_intern_string("wrist");
    for (int i = 1; i < DNN_HAND_JOINTS; i++) {
        const Finger *finger = &fingers[(i - 1) / DNN_FINGER_JOINTS];
        int joint = (i - 1) % DNN_FINGER_JOINTS;
        skeleton->names[i] = g_intern_string(finger->joints[joint]);
        if (joint)
            *bone++ = (DnnBone){i - 1, i, finger->color};
    }
    return skeleton;
}
