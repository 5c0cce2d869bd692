"""A model without a manifest: given to dnninfer as it is, and to dnntool init."""

import json
import struct
from pathlib import Path

import tap
from onnx_files import fixed_model, message
from support import DNNTOOL, Case


def detector(size, metadata):
    """An ONNX model with YOLOv8's table for 64x32, which always finds one box of class 1."""
    values = [value * (cell == 0) for value in (16, 8, 16, 8, 0, 0.75) for cell in range(42)]
    return fixed_model(size, {"output0": ([1, 6, 42], values)}, metadata)


EXPORT = {"task": "detect", "imgsz": "[32, 64]", "names": "{0: 'cat', 1: 'chien é'}"}
SOURCE = "videotestsrc num-buffers=1 ! video/x-raw,width=160,height=64"


class OwnModel(Case):
    def find(self, model):
        (frame,) = self.publish(f"{SOURCE} ! dnninfer model='{model}' ! dnnpublish ! fakesink")
        return [(o["roi_type"], o["x"], o["y"], o["w"], o["h"]) for o in frame["objects"]]

    def init(self, model):
        result = self.call(DNNTOOL, "init", model)
        (self.scratch / "model.json").write_text(result.stdout)
        return json.loads(result.stdout), result.stderr

    def test_an_export_needs_no_manifest(self):
        for size in ([32, 64], ["height", "width"]):
            with self.subTest(size):
                (self.scratch / "Best.ONNX").write_bytes(detector(size, EXPORT))
                self.assertEqual(self.find("Best.ONNX"), [("chien é", 20, 2, 40, 20)])
                self.assertEqual(self.init("Best.ONNX")[0]["labels"], ["cat", "chien é"])
                self.assertEqual(self.find("model.json"), self.find("Best.ONNX"))

    def test_any_other_model_is_sent_to_init(self):
        (self.scratch / "net.onnx").write_bytes(detector([32, 64], {}))
        pipeline = f"{SOURCE} ! dnninfer model=net.onnx ! fakesink"
        failure = self.call("gst-launch-1.0", *pipeline.split(), status=255)
        self.assertIn("dnntool init net.onnx > model.json", failure.stderr)

    def test_init_guesses_from_the_values(self):
        (self.scratch / "net.onnx").write_bytes(detector([32, 64], {}))
        self.assertIn("Guessed YOLOv8", self.init("net.onnx")[1])
        self.assertEqual(self.find("model.json"), [("1", 20, 2, 40, 20)])

    def test_init_refuses_what_it_cannot_read(self):
        (self.scratch / "net.onnx").write_bytes(detector([32], {}))
        self.assertIn("expected one image", self.call(DNNTOOL, "init", "net.onnx", status=1).stderr)
        self.assertIn("no such file", self.call(DNNTOOL, "init", "absent.onnx", status=1).stderr)
        self.call(DNNTOOL, "init", status=2)

    def test_tensors_come_with_inferred_frames(self):
        (self.scratch / "net.onnx").write_bytes(detector([32, 64], EXPORT))
        inferred, carried = self.publish(
            "videotestsrc num-buffers=2 ! dnninfer model=net.onnx attach-tensors=true "
            "inference-interval=2 ! dnnpublish ! fakesink"
        )
        (tensor,) = inferred["tensors"]
        self.assertEqual((tensor["name"], tensor["dims"]), ("output0", [1, 6, 42]))
        self.assertEqual(tensor["data"][::42], [16, 8, 16, 8, 0, 0.75])
        self.assertEqual((len(carried["objects"]), "tensors" in carried), (1, False))

    def test_openpose_takes_its_size_from_the_manifest(self):
        """A stand-in with the network's input and output, whose maps are the brightness."""
        (self.scratch / "pose_deploy.prototxt").write_text(
            'input: "image" input_dim: 1 input_dim: 3 input_dim: 1 input_dim: 1\n'
            'layer { name: "maps" type: "Convolution" bottom: "image" top: "net_output" '
            "convolution_param { num_output: 22 kernel_size: 8 stride: 8 bias_term: false } }"
        )
        shape = message(*((1, d) for d in (22, 3, 8, 8)))
        weights = message((7, shape), (5, struct.pack("<f", 1 / 96) * (22 * 3 * 64)))
        layer = message((1, "maps"), (2, "Convolution"), (7, weights))
        (self.scratch / "pose_iter_102000.caffemodel").write_bytes(message((100, layer)))
        self.env["DNNINFER_MODEL_PATH"] += f":{self.scratch}"
        (frame,) = self.publish(
            "videotestsrc num-buffers=1 pattern=white ! video/x-raw,width=16,height=16 ! videobox "
            "left=-160 right=-560 top=-320 bottom=-400 ! dnninfer model=openpose-hand.json "
            "! dnnpublish ! fakesink"
        )
        points = frame["objects"][0]["keypoints"]
        self.assertEqual([(round(p["x"]), round(p["y"])) for p in points], [(168, 328)] * 21)

    def test_init_knows_real_models(self):
        models = Path(self.env.get("DNNINFER_TEST_DATA", ""), "zoo/models").resolve()
        if not models.is_dir():
            tap.skip("data", "DNNINFER_TEST_DATA has no zoo")
        expected = {
            "deeplabv3_dm05_uint8.tflite": "segment",
            "mobilenet_v2_224_int8.tflite": "classify",
            "mtcnn_onet.caffemodel": "raw",
            "selfie_segmentation.tflite": "segment",
            "ultraface_rfb320.onnx": "boxes",
            "ultraface_rfb320.tflite": "ssd",
            "yolox_nano.onnx": "yolox",
            "yuface_ssd_v1.caffemodel": "boxes",
            "yunet_n_dynamic.onnx": "yunet",
        }
        found = {name: self.init(models / name)[0]["decoder"]["type"] for name in expected}
        self.assertEqual(found, expected)
