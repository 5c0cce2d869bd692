"""Compares face.json, face-full.json, pose.json and selfie.json with the mediapipe package.

    pip install mediapipe==0.10.21
    python compare_mediapipe.py BUILD_FOLDER PICTURE...

Both sides get the same RGB bytes and the package's own weights, in clips that pan over each
picture, so that poses are tracked. MediaPipe's CPU build samples without the half-pixel offset,
which moves results by a few pixels. The verdict therefore rests on clips at the size of the first
network, where only the pose's crop is resampled.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

import cv2
import mediapipe
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
MODULES = Path(mediapipe.__file__).parent / "modules"
SOLUTIONS = mediapipe.solutions
FRAMES = 6


def make_clip(path, side):
    """The width is a multiple of four, so that rows need no padding."""
    picture = cv2.imread(path)[:, :, ::-1]
    width = (picture.shape[1] - 2 * FRAMES) // 4 * 4
    frames = [picture[:, 2 * i :][:, :width].copy() for i in range(FRAMES)]
    return [cv2.resize(frame, (side, side)) for frame in frames] if side else frames


def run_ours(options, manifest, frames):
    height, width, _ = frames[0].shape
    pipeline = (
        f"fdsrc ! rawvideoparse format=rgb width={width} height={height} ! dnninfer "
        f"model={manifest} backend={options.backend} precision=fp32 ! dnnpublish ! fakesink"
    )
    environment = {
        **os.environ,
        "GST_PLUGIN_PATH": str(options.build / "gst/elements"),
        "DNNINFER_MODEL_PATH": ":".join(map(str, [ROOT / "models", *MODULES.iterdir()])),
    }
    command = ["gst-launch-1.0", "-q", *pipeline.split()]
    lines = subprocess.check_output(command, input=np.stack(frames).tobytes(), env=environment)
    return [json.loads(line)["objects"] for line in lines.splitlines()]


def our_points(found):
    return np.array([(point["x"], point["y"]) for point in found["keypoints"]])


def their_points(points, frame):
    return np.array([(point.x, point.y) for point in points]) * frame.shape[1::-1]


def distance(ours, theirs):
    return np.linalg.norm(ours - theirs, axis=1).mean()


def face_errors(objects, result, frame):
    """For each face, the keypoints' mean distance over the box's width."""
    faces = [detection.location_data for detection in result.detections or []]
    if len(faces) != len(objects):
        return None
    return [
        min(distance(our_points(o), their_points(face.relative_keypoints, frame)) for o in objects)
        / (face.relative_bounding_box.width * frame.shape[1])
        for face in faces
    ]


def pose_errors(objects, result, frame):
    """The mean distance of the points that MediaPipe sees, over the extent of them all."""
    if not objects or not result.pose_landmarks:
        return None if objects or result.pose_landmarks else []
    points = result.pose_landmarks.landmark
    seen = [point.visibility > 0.5 for point in points]
    theirs = their_points(points, frame)
    return [distance(our_points(objects[0])[seen], theirs[seen]) / np.ptp(theirs, axis=0).max()]


def selfie_errors(objects, result, frame):
    """The share of the pixels that differ."""
    counts = objects[0]["mask"]["counts"] if objects else [frame.shape[0] * frame.shape[1]]
    ours = np.repeat(np.arange(len(counts)) % 2, counts).reshape(frame.shape[1::-1]).T
    return [np.mean(ours != (result.segmentation_mask > 0.5))]


# MediaPipe's side, the measure, the network's size, and the limit for the measure's mean.
CASES = {
    "face.json": (lambda: SOLUTIONS.face_detection.FaceDetection(0.5, 0), face_errors, 128, 0.001),
    "face-full.json": (
        lambda: SOLUTIONS.face_detection.FaceDetection(0.6, 1),
        face_errors,
        192,
        0.001,
    ),
    "pose.json": (lambda: SOLUTIONS.pose.Pose(smooth_landmarks=False), pose_errors, 224, 0.02),
    "selfie.json": (SOLUTIONS.selfie_segmentation.SelfieSegmentation, selfie_errors, 256, 0.001),
}


def compare(options, manifest, scaled):
    make_theirs, measure, side, limit = CASES[manifest]
    errors, miscounted, total = [], 0, 0
    for path in options.pictures:
        frames = make_clip(path, side if scaled else None)
        with make_theirs() as theirs:
            for frame, objects in zip(frames, run_ours(options, manifest, frames), strict=True):
                found = measure(objects, theirs.process(frame), frame)
                miscounted += found is None
                errors += found or []
        total += len(frames)
    print(
        f"{manifest} at {side if scaled else 'full size'}: "
        f"{total} frames, {miscounted} with another count; {len(errors)} results "
        f"differ by {np.mean(errors):.3%} on average and {max(errors):.3%} at most"
    )
    return not scaled or (miscounted == 0 and np.mean(errors) <= limit)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("build", type=Path)
    parser.add_argument("pictures", nargs="+")
    parser.add_argument("--backend", default="cpu")
    arguments = parser.parse_args()
    verdicts = [compare(arguments, name, scaled) for name in CASES for scaled in (False, True)]
    sys.exit(0 if all(verdicts) else 1)
