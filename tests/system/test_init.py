"""What dnntool init makes of a network's values."""

import json
import math
import random
from pathlib import Path

import tap
from onnx_files import fixed_model, model, node
from support import DNNTOOL, Case

SOURCE = "videotestsrc num-buffers=1 ! video/x-raw,width=64,height=32"
# Corners, score and class of two objects, of which the first is found twice, and weak candidates.
ROWS = [[8, 4, 24, 20, 0.9, 2], [9, 4, 25, 20, 0.8, 2], [40, 8, 60, 30, 0.7, 0]]
ROWS += [[i, 2, i + 9, 12, 0.01, i % 3] for i in range(39)]
OBJECTS = [("2", 8, 4, 16, 16), ("0", 40, 8, 20, 22)]


def table(rows):
    return [1, len(rows), len(rows[0])], [value for row in rows for value in row]


def noise(count, spread):
    generator = random.Random(1)
    return [generator.gauss(0, spread) for _ in range(count)]


class Init(Case):
    def draft(self, content, *options):
        (self.scratch / "net.onnx").write_bytes(content)
        result = self.call(DNNTOOL, "init", "net.onnx", *options)
        (self.scratch / "model.json").write_text(result.stdout)
        return json.loads(result.stdout), result.stderr

    def find(self, outputs):
        self.draft(fixed_model([32, 64], outputs))
        (frame,) = self.publish(f"{SOURCE} ! dnninfer model=model.json ! dnnpublish ! fakesink")
        return frame["objects"]

    def test_each_object_is_found_once(self):
        scores = [[row[4] * (row[5] == c) for c in range(3)] for row in ROWS]
        centres = [
            [(a + c) / 128, (b + d) / 64, (c - a) / 64, (d - b) / 32] for a, b, c, d, *_ in ROWS
        ]
        logits = [
            [9 * (row[5] == c and row[4] in (0.9, 0.7)) for c in range(3)] + [4] for row in ROWS
        ]
        corners = table([row[:4] for row in ROWS])
        cases = {
            "a list": {"t": table(ROWS)},
            "a list in another order": {"t": table([[0, *r[:4], r[5], r[4]] for r in ROWS])},
            "a pair": {"s": table(scores), "b": corners},
            "a triple": {
                "c": ([1, 42], [row[5] for row in ROWS]),
                "b": corners,
                "s": ([1, 42], [row[4] for row in ROWS]),
            },
            "queries": {"s": table(logits), "b": table(centres)},
        }
        for name, outputs in cases.items():
            with self.subTest(name):
                found = [
                    (o["roi_type"], o["x"], o["y"], o["w"], o["h"]) for o in self.find(outputs)
                ]
                self.assertCountEqual(found, OBJECTS)

    def test_probabilities_get_no_second_softmax(self):
        (found,) = self.find({"p": ([1, 3], [0.1, 0.844, 0.056])})
        self.assertAlmostEqual(found["detection"]["confidence"], 0.844, 3)

    def test_what_could_be_several_things_gets_no_decoder(self):
        unit = [value / math.hypot(*noise(100, 1)) for value in noise(100, 1)]
        cases = {
            "embedding": ([1, 100], unit),
            "an embedding": ([1, 512], noise(512, 2)),
            "depth": ([1, 32, 64], [1 + i / 300 for i in range(2048)]),
            "features": ([1, 300, 2, 4], noise(2400, 3)),
        }
        contents = {word: fixed_model([32, 64], {"y": output}) for word, output in cases.items()}
        shape = [1, 3, 32, 64]
        contents["a picture"] = model([node("Sigmoid", ["x"], "y")], {"x": shape}, {"y": shape})
        for word, content in contents.items():
            with self.subTest(word):
                manifest, notes = self.draft(content)
                self.assertEqual(manifest["decoder"], {"type": "raw"})
                self.assertRegex(notes, f"cannot tell.*{word}")

    def test_coarse_maps(self):
        peaks = [0.9 * (i % 128 == 50) for i in range(640)]
        for values, decoder in ((noise(640, 4), "segment"), (peaks, "heatmaps")):
            manifest, _ = self.draft(fixed_model([32, 64], {"y": ([1, 5, 8, 16], values)}))
            self.assertEqual(manifest["decoder"]["type"], decoder)

    def test_a_picture_settles_the_scaling(self):
        """Most of MediaPipe's detectors take -1 to 1, but this one takes 0 to 1."""
        folder = Path(self.env.get("DNNINFER_TEST_DATA", ""), "hand").resolve()
        if not folder.is_dir():
            tap.skip("data", "DNNINFER_TEST_DATA has no hands")
        command = [DNNTOOL, "init", folder / "models/palm_detection_lite.tflite", "--picture"]
        found = json.loads(self.call(*command, folder / "media/right_hands.png").stdout)["input"]
        self.assertEqual((found.get("mean"), found["std"]), (None, [255]))
        self.launch(
            f"{SOURCE.replace(' !', ' pattern=white !')} ! pngenc ! filesink location=w.png"
        )
        self.assertIn("cannot tell", self.call(*command, "w.png").stderr)
        self.assertIn("absent.jpg", self.call(*command, "absent.jpg", status=1).stderr)
