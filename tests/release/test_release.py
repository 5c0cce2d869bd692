"""This build against the last release: all that a program could use there is still here."""

import json
import shlex
import subprocess
from pathlib import Path

import tap
from programs import PYTHON, ProgramCase
from support import BUILD, DNNTOOL, ROOT

HERE = Path(__file__).resolve().parent
LIBRARY = BUILD / "gst/libgstdnn-1.0.so"


def released(part):
    return (HERE / f"{part}.txt").read_text().splitlines()


class Surface(ProgramCase):
    def assert_kept(self, part):
        self.need_introspection()
        present = self.call(PYTHON, HERE / "surface.py", part, ROOT, LIBRARY, DNNTOOL).stdout
        self.assertEqual(set(released(part)) - set(present.splitlines()), set())

    def test_symbols_headers_properties_caps_and_flags(self):
        self.assert_kept("static")

    def test_json_keys_and_message_fields(self):
        self.need_hand_weights()
        self.assert_kept("running")


class Files(ProgramCase):
    """The release's own examples, manifests and zone file, out of the repository's history."""

    def setUp(self):
        super().setUp()
        for _, blob, name in map(str.split, released("files")):
            git = ["git", "-c", f"safe.directory={ROOT}", "-C", ROOT, "cat-file", "blob", blob]
            found = subprocess.run(git, capture_output=True)
            if found.returncode:
                tap.skip("tools", f"git does not have the release's {name}")
            (self.scratch / name).parent.mkdir(exist_ok=True)
            (self.scratch / name).write_bytes(found.stdout)
        self.env["DNNINFER_MODEL_PATH"] = str(self.scratch / "models")
        self.env["LD_LIBRARY_PATH"] = str(LIBRARY.parent)

    def compile(self, name, *packages):
        flags = self.call("pkg-config", "--cflags", "--libs", "gstreamer-video-1.0", *packages)
        includes = [f"-I{folder}/gst/include" for folder in (ROOT, BUILD)]
        source = [f"examples/{name}.c", "-o", name, "-Werror", *includes]
        self.call("cc", *source, LIBRARY, *shlex.split(flags.stdout), "-lm")
        return f"./{name}"

    def test_manifests(self):
        """One whose weights are not here must get as far as asking for them."""
        self.need_hand_weights()
        self.need_zoo()
        n_run = 0
        for path in sorted((self.scratch / "models").glob("*.json")):
            pipeline = f"videotestsrc num-buffers=1 ! dnninfer model={path.name} ! fakesink"
            result = subprocess.run(
                ["gst-launch-1.0", *pipeline.split()], env=self.env, capture_output=True, text=True
            )
            n_run += result.returncode == 0
            if result.returncode:
                self.assertRegex(result.stderr, r"\.(tflite|caffemodel): no such file", path.name)
        self.assertGreaterEqual(n_run, 4)

    def test_pinch(self):
        self.need_hand_weights()
        self.assertEqual(len(self.output(self.compile("pinch"))), 8)

    def test_adaptive_threshold_still_builds(self):
        if not (BUILD / "examples/adaptive-threshold").exists():
            tap.skip("opencl", "the build has none")
        self.assertTrue((self.scratch / self.compile("adaptive-threshold", "OpenCL")).exists())

    def test_count_cars_and_its_zone_file(self):
        self.need_introspection()
        video = self.need_zoo() / "media/car-detection.mp4"
        self.assertEqual(self.output(PYTHON, "examples/count_cars.py", video)[-1], "2 up, 2 down")

    def test_face_landmarks(self):
        picture = self.need_zoo() / "media/face.jpg"
        if not Path(self.env["XDG_DATA_HOME"], "dnninfer/models/face_landmark.tflite").exists():
            tap.skip("weights", "the face models have not been fetched")
        frame = json.loads(self.call("bash", "examples/face-landmarks.sh", picture).stdout)
        self.assertEqual(len(frame["objects"][0]["keypoints"]), 468)
