/* The joints of the test source's hand as it moves. */
#pragma once

#include "src/results/results.h"

enum {
    DNN_HAND_FINGERS = 5,
    DNN_FINGER_JOINTS = 4,
    DNN_HAND_JOINTS = 1 + DNN_HAND_FINGERS * DNN_FINGER_JOINTS,
};

/* The back of a right hand that points up. The wrist is the origin, y grows downward, and the unit
 * is the hand's length. Joint 0 is the wrist; the fingers follow from the thumb, base to tip. */
typedef struct {
    DnnPoint joints[DNN_HAND_JOINTS];
} DnnHandPose;

static inline const DnnPoint *dnn_hand_finger(const DnnHandPose *pose, int finger) {
    return &pose->joints[1 + finger * DNN_FINGER_JOINTS];
}

typedef enum {
    DNN_GESTURE_WAVE,
    DNN_GESTURE_PINCH, /* the tips of thumb and index finger also meet, around each odd second */
    DNN_GESTURE_FIST,  /* from here on, the fingers hold still */
    DNN_GESTURE_POINTING_UP,
    DNN_GESTURE_VICTORY,
    DNN_GESTURE_THUMB_UP,
    DNN_GESTURE_THUMB_DOWN,
} DnnGesture;

DnnHandPose dnn_hand_pose_at(DnnGesture gesture, double seconds);

/* How far the hand is turned from upright for the gesture, clockwise. */
float dnn_gesture_turn(DnnGesture gesture);

/* The joints' names and bones. */
DnnSkeleton *dnn_hand_skeleton_new(void);

/* Swings between -1 and 1. */
float dnn_wave(double seconds, double period);
