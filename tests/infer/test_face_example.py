"""examples/face-landmarks.sh, run as a user runs it, on pictures in DNNINFER_TEST_DATA."""

import json
import math
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import tap

EXAMPLE = Path(__file__).resolve().parents[2] / "examples/face-landmarks.sh"
ZOO = Path(os.environ.get("DNNINFER_TEST_DATA", ""), "zoo").resolve()
DOWNLOADS = Path(os.environ.get("XDG_DATA_HOME", ""), "dnninfer/models")

YUNET = {
    "model": "yunet_n_dynamic.onnx",
    "input": {
        "resize": "none",
        "size": [512, 384],
        "align": "top-left",
        "order": "bgr",
        "std": [1],
    },
    "decoder": {"type": "yunet"},
}
ONET = {
    "model": "mtcnn_onet.caffemodel",
    "region": {"square": True},
    "input": {"transpose": True, "fill": 0, "mean": [127.5], "std": [128]},
    "decoder": {"type": "landmarks", "points": "conv6-3", "layout": "columns", "presence": "prob1"},
}

# Where the FaceMesh of the mediapipe 0.10.21 package puts these, on the two faces that it finds.
NAMES = ["nose_tip", "forehead", "right_eye_outer", "left_eye_outer", "mouth_right", "chin"]
MESHES = [
    [(302.5, 128.1), (296.6, 64.4), (270.9, 100.6), (330.2, 96.0), (287.4, 141.1), (307.9, 169.8)],
    [(188.8, 151.7), (175.0, 92.6), (144.6, 130.5), (209.3, 121.6), (169.8, 174.1), (190.7, 200.8)],
]


class FaceLandmarks(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="dnninfer ")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)

    def find_faces(self, **environment):
        done = subprocess.run(
            [EXAMPLE, ZOO / "media/face.jpg", self.scratch / "drawn-%d.jpg"],
            env={**os.environ, **environment},
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual((self.scratch / "drawn-0.jpg").read_bytes()[:2], b"\xff\xd8")
        faces = json.loads(done.stdout)["objects"]
        self.assertEqual(len(faces), 4)
        return faces

    def assert_some_face_has(self, faces, names, expected):
        """Their mean distance is within 2% of the face's width."""

        def distance(face):
            points = {point["name"]: (point["x"], point["y"]) for point in face["keypoints"]}
            total = sum(map(math.dist, [points[name] for name in names], expected))
            return total / len(names) / face["w"]

        least = min(map(distance, faces))
        print(f"# {least:.1%} apart")
        self.assertLess(least, 0.02)

    def test_face_mesh(self):
        weights = ["face_detection_full_range_sparse.tflite", "face_landmark.tflite"]
        if not all((DOWNLOADS / name).exists() for name in weights):
            tap.skip("weights", "those of face-full.json and face-landmarks.json are not fetched")
        faces = self.find_faces()
        self.assertEqual([len(face["keypoints"]) for face in faces], [468] * 4)
        for mesh in MESHES:
            self.assert_some_face_has(faces, NAMES, mesh)

    def test_other_manifests(self):
        environment = {"DNNINFER_MODEL_PATH": str(ZOO / "models")}
        for variable, manifest in {"DETECTOR": YUNET, "LANDMARKS": ONET}.items():
            path = self.scratch / f"{variable}.json"
            path.write_text(json.dumps({"version": 1, "labels": ["face"], **manifest}))
            environment[variable] = str(path)
        faces = self.find_faces(**environment)
        expected = json.loads((ZOO / "expected/mtcnn_onet.json").read_text())
        for face in expected["images"]["face.jpg"]["results"]:
            self.assert_some_face_has(faces, "01234", face["keypoints"])


if __name__ == "__main__":
    if not ZOO.is_dir():
        tap.skip_program("data", "DNNINFER_TEST_DATA has no zoo")
    tap.main()
