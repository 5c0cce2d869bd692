"""What users bring: a phone's video, a wrong driver, a slip of the pen."""

import json
import shlex
import struct

import tap
from support import BUILD, DNNTOOL, Case

DRIVER = BUILD / "tests/tool/libdriver.so"
SHIM = BUILD / "tests/support/libclshim.so"
HANDS = "handtestsrc hands=2 num-buffers=2 ! video/x-raw,format=I420,width=640,height=480"
EVERYWHERE = {"name": "all", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]], "classes": ["hand"]}


class Videos(Case):
    def assert_sees_upright(self, source):
        """The source stores HANDS turned to the left, and has a tag that turns them back."""
        infer = "dnninfer model=hand-lite.json backend=cpu ! dnnpublish ! fakesink"
        turned = self.publish(f"{source} ! videoflip video-direction=auto ! {infer}")
        stored = self.publish(f"{source} ! {infer}")
        self.assertEqual(len(stored[0]["objects"]), 2)
        upright = {hand["handedness"]["label"]: hand["keypoints"] for hand in turned[0]["objects"]}
        for hand in stored[0]["objects"]:
            truths = upright[hand["handedness"]["label"]]
            for point, truth in zip(hand["keypoints"], truths, strict=True):
                self.assertAlmostEqual(640 - point["y"], truth["x"], delta=1)
                self.assertAlmostEqual(point["x"], truth["y"], delta=1)

    def test_a_file_with_a_rotation_tag(self):
        self.need_hand_weights()
        self.launch(
            f"{HANDS} ! videoflip video-direction=90l ! jpegenc ! qtmux "
            "! filesink location=phone.mov"
        )
        movie = bytearray((self.scratch / "phone.mov").read_bytes())
        matrix = movie.rindex(b"tkhd") + 44
        struct.pack_into(">5i", movie, matrix, 0, 1 << 16, 0, -1 << 16, 0)  # a quarter turn right
        (self.scratch / "phone.mov").write_bytes(movie)
        self.assert_sees_upright("filesrc location=phone.mov ! qtdemux ! jpegdec")

    def test_a_photo_with_an_exif_orientation(self):
        self.need_hand_weights()
        self.need_element("jpegparse")
        self.launch(
            f"{HANDS} ! videoflip video-direction=90l ! jpegenc snapshot=true "
            "! filesink location=photo.jpg"
        )
        # One directory with one entry: Orientation (0x112) is the short 6, a quarter turn right.
        exif = b"Exif\0\0MM" + struct.pack(">HIHHHIHxxI", 42, 8, 1, 0x112, 3, 1, 6, 0)
        segment = b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif
        photo = (self.scratch / "photo.jpg").read_bytes()
        (self.scratch / "photo.jpg").write_bytes(photo[:2] + segment + photo[2:])
        self.assert_sees_upright("filesrc location=photo.jpg ! jpegparse ! jpegdec")

    def test_an_object_that_a_second_model_finds_again_counts_once(self):
        self.need_hand_weights()
        (self.scratch / "zones.json").write_text(json.dumps({"version": 1, "zones": [EVERYWHERE]}))
        frame = self.publish(
            "handtestsrc hands=2 num-buffers=1 attach-truth=true "
            "! dnninfer model=hand-lite.json backend=cpu inference-region=roi-list "
            "! dnntrack ! dnnzones config=zones.json ! dnnpublish ! fakesink"
        )[0]
        self.assertGreater(len(frame["objects"]), 2)
        self.assertEqual(frame["zones"][0]["inside"], 2)

    def test_landmark_tensors_name_their_hand(self):
        self.need_hand_weights()
        for frame in self.publish(
            f"{HANDS} ! dnninfer model=hand-lite.json backend=cpu attach-tensors=true "
            "! dnnpublish ! fakesink"
        ):
            points = [tensor for tensor in frame["tensors"] if tensor["name"] == "Identity"]
            parents = [tensor.get("parent_id") for tensor in points if tensor["dims"] == [1, 63]]
            self.assertCountEqual(parents, [hand["region_id"] for hand in frame["objects"]])
            self.assertEqual(len(parents), 2)


class Hints(Case):
    def messages(self, properties, status):
        pipeline = f"videotestsrc num-buffers=2 ! dnninfer {properties} ! fakesink"
        result = self.call("gst-launch-1.0", *shlex.split(pipeline), status=status)
        return result.stdout + result.stderr

    def test_a_manifest_without_its_extension(self):
        self.assertIn("give the whole name, hand.json", self.messages("model=hand", 255))

    def test_a_file_of_openvino(self):
        (self.scratch / "face.xml").write_text('<?xml version="1.0"?>\n<net name="face"></net>')
        self.assertRegex(self.messages("model=face.xml", 255), "OpenVINO.*use the ONNX")

    def test_the_cpu_as_a_device(self):
        self.need_hand_weights()
        if not DRIVER.exists():
            tap.skip("opencl", "the build has none")
        (self.scratch / "test.icd").write_text(str(DRIVER))
        self.env |= {"OCL_ICD_VENDORS": f"{self.scratch}/", "TEST_DEVICE": "gpu 8086"}
        self.assertIn("backend=cpu", self.messages("model=hand-lite.json device=CPU", 255))

    def test_crops_without_a_detector(self):
        self.need_hand_weights()
        properties = "model=hand-lite.json backend=cpu inference-region=roi-list"
        self.assertIn("put a detector before this element", self.messages(properties, 0))


class SelfTest(Case):
    def setUp(self):
        super().setUp()
        if " Device 0: " not in self.call(DNNTOOL, "devices").stdout:
            tap.skip("opencl", "there is no device")

    def test_a_healthy_driver(self):
        report = self.call(DNNTOOL, "devices", "--check").stdout
        self.assertRegex(report, r"fp32 +ok.*\n +fp16 +ok.*\n +blur +ok.*\n +blend +ok")
        self.assertIn("Every device gave the CPU's results", report)

    def test_a_wrong_driver(self):
        self.env["LD_PRELOAD"] += f" {SHIM}"
        self.env["DNNINFER_TEST_WRONG_KERNEL"] = "depthwise"
        report = self.call(DNNTOOL, "devices", "--check", status=1).stdout
        self.assertRegex(report, "fp32 +WRONG: the kernel depthwise")
        self.assertIn("Please report this", report)
