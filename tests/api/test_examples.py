"""The examples, run as a user runs them."""

import re

from programs import PYTHON, ProgramCase
from support import BUILD, ROOT

PINCH = BUILD / "examples/pinch"
COUNT_CARS = [PYTHON, ROOT / "examples/count_cars.py"]


def happenings(lines, pattern):
    """What happened and when, sorted by what."""
    matches = [re.fullmatch(rf"([\d.]+) s: {pattern}", line) for line in lines]
    return sorted((match[2], float(match[1])) for match in matches)


class Examples(ProgramCase):
    def assert_happenings(self, found, expected, tolerance):
        self.assertEqual([what for what, _ in found], [what for what, _ in sorted(expected)])
        for (what, time), (_, true_time) in zip(found, sorted(expected), strict=True):
            self.assertAlmostEqual(time, true_time, delta=tolerance, msg=what)

    def test_pinch(self):
        """The drawn tips touch from 0.7 s to 1.3 s of every 2 s; the left hand's 0.3 s later."""
        self.need_hand_weights()
        expected = [
            (f"{side} hand {what}", start + lag + time)
            for start in (0, 2)
            for side, lag in [("right", 0), ("left", 0.3)]
            for what, time in [("pinches", 0.7), ("lets go", 1.4)]
        ]
        self.assert_happenings(happenings(self.output(PINCH), "the (.*)"), expected, 0.2)

    def test_waving_is_no_pinch(self):
        self.need_hand_weights()
        source = "handtestsrc num-buffers=25 ! video/x-raw,width=320,height=240,framerate=10/1"
        self.assertEqual(self.output(PINCH, source), [])

    def test_count_cars(self):
        """The times are model-labelled, from two frames a second."""
        self.need_introspection()
        *lines, total = self.output(*COUNT_CARS, self.need_zoo() / "media/car-detection.mp4")
        expected = [("up", 6.3), ("down", 16.5), ("up", 16.9), ("down", 26.5)]
        self.assert_happenings(happenings(lines, r"car \d+ goes (\w+)"), expected, 0.7)
        self.assertEqual(total, "2 up, 2 down")

    def test_count_cars_names_what_is_wrong(self):
        self.need_introspection()
        video = self.need_zoo() / "media/car-detection.mp4"
        zones = (ROOT / "examples/road.json").read_text()
        (self.scratch / "cut.json").write_text(zones[:30])
        (self.scratch / "typo.json").write_text(
            zones.replace('"line"', '"classes": ["cra"], "line"')
        )
        for arguments, named in [
            (["no such.mp4"], "no such.mp4"),
            ([video, "cut.json"], "cut.json"),
            ([video, "typo.json"], '"cra"'),
        ]:
            with self.subTest(named):
                self.assertIn(named, self.call(*COUNT_CARS, *arguments, status=1).stderr)
