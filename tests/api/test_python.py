"""The introspection data, and bindings.py's cases."""

import re

from programs import PYTHON, ProgramCase
from support import BUILD, ROOT


class Python(ProgramCase):
    def check(self, case):
        self.need_introspection()
        self.env.update(MALLOC_PERTURB_="165", GLIBC_TUNABLES="glibc.malloc.tcache_count=0")
        self.output(PYTHON, "-B", ROOT / "tests/api/bindings.py", case)

    def test_without_models(self):
        self.check("WithoutModels")

    def test_with_hands(self):
        self.need_hand_weights()
        self.check("WithHands")

    def test_a_forgotten_init_is_named(self):
        self.need_introspection()
        script = (
            "import gi; gi.require_version('GstDnn', '1.0');"
            "from gi.repository import GstDnn, GstVideo;"
            "GstDnn.Analyzer.new('hand.json').run_pixels(b'0', GstVideo.VideoFormat.GRAY8, 1, 1, 0)"
        )
        self.assertIn("gst_init()", self.call(PYTHON, "-c", script, status=1).stderr)

    def test_every_function_can_be_called(self):
        self.need_introspection()
        headers = [path for path in (ROOT / "gst/include").rglob("*.h") if path.stem != "opencl"]
        text = "".join(path.read_text() for path in headers)
        declared = set(re.findall(r"^GST_DNN_API[^(]*?(\w+)\(", text, re.MULTILINE))
        gir = (BUILD / "gst/introspection/GstDnn-1.0.gir").read_text()
        usable = re.findall(r'(?:c:identifier|get-type)="(\w+)"(?![^>]*introspectable="0")', gir)
        self.assertIn("gst_dnn_analyzer_run", declared)
        self.assertEqual(declared - set(usable), set())
