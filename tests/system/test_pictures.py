"""Pictures out: dnnfilter, and dnnoverlay's backgrounds and shapes, in both memories."""

import random

from onnx_files import constant, fixed_model, model, node
from support import Case

OPEN = [1, 3, "height", "width"]
SOURCE = "videotestsrc pattern={} num-buffers={} ! video/x-raw,format={},width=75,height=53"


def enlarger(dims):
    """Two seeded 3x3 layers that double the size."""
    chance = random.Random(1)
    parts = [
        constant("a", [4, 3, 3, 3], [chance.uniform(0, 0.07) for _ in range(108)]),
        constant("b", [12, 4, 3, 3], [chance.uniform(0, 0.06) for _ in range(432)]),
        node("Conv", ["x", "a"], "first", pads=[1] * 4),
        node("Conv", ["first", "b"], "second", pads=[1] * 4),
        node("DepthToSpace", ["second"], "y", blocksize=2),
    ]
    return model(parts, {"x": dims}, {"y": [1, 3, "a", "b"]})


def red_of(output):
    return [constant("red", [1, 3, 1, 1], [1, 0, 0]), node("Conv", ["x", "red"], output)]


class Pictures(Case):
    """On the CPU. `OnDevice` repeats it all on OpenCL."""

    backend, enter, leave = "cpu", "identity", "identity"

    def frames(self, elements, pattern="snow", count=1, source="RGBA", result="RGBA"):
        self.launch(
            f"{SOURCE.format(pattern, count, source)} ! {self.enter} ! {elements} ! {self.leave} "
            f"! video/x-raw,format={result} ! filesink location=out.raw"
        )
        return (self.scratch / "out.raw").read_bytes()

    def filter(self, name, **options):
        return self.frames(f"dnnfilter model=./{name} backend={self.backend}", **options)

    def assert_alike(self, first, second, levels=1):
        self.assertLessEqual(max(abs(a - b) for a, b in zip(first, second, strict=True)), levels)

    def test_an_identity_gives_the_frame_in_any_format(self):
        self.save_model("same", model([node("Relu", ["x"], "y")], {"x": OPEN}, {"y": OPEN}))
        for name in ("RGBA", "ABGR", "ARGB64"):
            with self.subTest(name):
                options = {"pattern": "colors", "source": name, "result": name}
                step = 2 if name == "ARGB64" else 1
                plain = self.frames("identity", **options)[step - 1 :: step]
                self.assert_alike(self.filter("same.onnx", **options)[step - 1 :: step], plain)
        red = self.filter("same.onnx", pattern="red", result="NV12")
        self.assert_alike([red[0], red[76 * 54], red[76 * 54 + 1]], [81, 90, 240])

    def test_tiles_leave_no_seams(self):
        self.save_model("open", enlarger(OPEN))
        self.save_model("fixed", enlarger([1, 3, 24, 32]))
        whole = self.frames("dnnfilter model=./open.onnx backend=cpu")
        self.assertEqual(len(whole), 150 * 106 * 4)
        self.assertGreater(len(set(whole)), 50)
        self.assert_alike(self.filter("fixed.onnx"), whole)

    def test_a_luma_model_keeps_the_colours(self):
        gray = [1, 1, 16, 16]
        self.save_model("luma", model([node("Relu", ["x"], "y")], {"x": gray}, {"y": gray}))
        plain = self.frames("identity", pattern="colors")
        self.assert_alike(self.filter("luma.onnx", pattern="colors"), plain)

    def test_a_matte_carries_its_state(self):
        parts = [*red_of("seen"), constant("half", [1], [0.5]), node("Add", ["seen", "old"], "sum")]
        parts += [node("Mul", ["sum", "half"], "new"), node("Relu", ["new"], "matte")]
        plane = [1, 1, 8, 8]
        self.save_model(
            "matte",
            model(parts, {"x": [1, 3, 8, 8], "old": plane}, {"matte": plane, "new": plane}),
            state=[{"from": "new", "to": "old"}],
            decoder={"type": "picture", "alpha": "matte", "fill": [0, 0, 200]},
        )
        frames = self.filter("matte.json", pattern="red", count=2)
        self.assert_alike(frames[:4] + frames[-4:], [255, 0, 0, 128, 255, 0, 0, 191])
        filled = self.filter("matte.json", pattern="red", result="RGBx")
        self.assert_alike(filled[:4], [128, 0, 100, 255])

    def test_depth_runs_from_dark_to_bright(self):
        network = fixed_model([4, 4], {"depth": ([1, 1, 4, 4], [9] * 8 + [2] * 8)})
        self.save_model("depth", network, decoder={"type": "depth"})
        frame = self.filter("depth.json")
        self.assert_alike(frame[:4] + frame[-4:], [0, 0, 10, 255, 250, 250, 170, 255])

    def test_each_element_refuses_the_others_models(self):
        self.save_model("large", enlarger([1, 3, 8, 8]), decoder={"type": "picture"})
        self.save_model("raw", enlarger([1, 3, 8, 8]), decoder={"type": "raw"})
        run = "videotestsrc num-buffers=1 ! {} ! fakesink"
        self.assertIn("with dnnfilter", self.failure_of(run.format("dnninfer model=./large.json")))
        self.assertIn("no picture", self.failure_of(run.format("dnnfilter model=./raw.json")))

    def overlay(self, properties):
        """The object is the middle half of the frame."""
        cells = [float(4 <= i % 16 < 12 and 4 <= i // 16 < 12) for i in range(256)]
        self.save_model(
            "middle",
            fixed_model([16, 16], {"mask": ([1, 1, 16, 16], cells)}),
            decoder={"type": "segment", "activation": "none"},
            labels=["person"],
        )
        frame = self.frames(f"dnninfer model=./middle.json backend=cpu ! dnnoverlay {properties}")
        return lambda x, y: frame[4 * (75 * y + x) :][:4]

    def test_a_background_replaces_what_is_outside_the_masks(self):
        self.launch("videotestsrc pattern=blue num-buffers=1 ! pngenc ! filesink location=b.png")
        plain = self.overlay("show-boxes=false show-masks=false show-labels=false")
        for name, color in (("#20c040", [32, 192, 64]), ("b.png", [0, 0, 255]), ("blur", None)):
            with self.subTest(name):
                pixel = self.overlay(f"background={name}")
                self.assertEqual(
                    [pixel(x, 26) for x in range(25, 50)], [plain(x, 26) for x in range(25, 50)]
                )
                for x in range(10):
                    self.assert_alike(pixel(x, 3)[:3], color or [128] * 3, 1 if color else 25)

    def test_a_bad_background_is_named(self):
        (self.scratch / "notes.png").write_text("no picture")
        for name in ("missing.png", "#12345", "notes.png"):
            run = f"videotestsrc num-buffers=1 ! dnnoverlay background={name} ! fakesink"
            self.assertIn(f'"{name}"', self.failure_of(run))

    def test_a_shaped_blur_hides_its_shape_alone(self):
        hidden = "show-boxes=false show-masks=false show-labels=false"
        plain = self.overlay(hidden)
        for shape, inside, outside in (("ellipse", 26, (17, 12)), ("mask", 15, (8, 26))):
            with self.subTest(shape):
                pixel = self.overlay(f"{hidden} blur-classes=person blur-shape={shape}")
                self.assertEqual(pixel(*outside), plain(*outside))
                self.assert_alike([pixel(x, inside)[0] for x in range(21, 54)], [128] * 33, 25)


class OnDevice(Pictures):
    backend, enter, leave = "opencl", "clupload", "video/x-raw(memory:CLMemory) ! cldownload"

    def setUp(self):
        super().setUp()
        self.need_opencl()

    def test_system_memory_on_both_sides(self):
        self.enter = self.leave = "identity"
        self.test_tiles_leave_no_seams()
