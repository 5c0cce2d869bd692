"""GstDnn through PyGObject. test_python.py runs this with an interpreter that has it."""

import gc
import json
import unittest
from pathlib import Path

import gi

gi.require_versions({"Gst": "1.0", "GstDnn": "1.0", "GstVideo": "1.0"})
from gi.repository import GLib, Gst, GstDnn, GstVideo  # noqa: E402

Gst.init(None)


def samples(description):
    pipeline = Gst.parse_launch(f"{description} ! appsink name=sink sync=false")
    if pipeline.set_state(Gst.State.PLAYING) == Gst.StateChangeReturn.FAILURE:
        raise RuntimeError(description)
    pulled = list(iter(lambda: pipeline.get_by_name("sink").emit("pull-sample"), None))
    messages = list(iter(pipeline.get_bus().pop, None))
    pipeline.set_state(Gst.State.NULL)
    return pulled, messages


def results_of(sample):
    return GstDnn.buffer_get_results(sample.get_buffer())


def joints(results):
    hand = results.get_object(0)
    return [hand.get_keypoint(i)[1:] for i in range(hand.get_n_keypoints())]


class WithoutModels(unittest.TestCase):
    def test_what_python_gets_outlives_its_source(self):
        """The environment has freed memory overwritten."""
        Path("all.json").write_text(
            json.dumps(
                {
                    "version": 1,
                    "zones": [{"name": "all", "polygon": [[0, 0], [1, 0], [1, 1], [0, 1]]}],
                }
            )
        )
        pulled, _ = samples(
            "handtestsrc attach-truth=true num-buffers=12 ! video/x-raw,width=64,height=48 "
            "! dnntrack ! dnnzones config=all.json"
        )
        results = results_of(pulled[-1])
        hand = results_of(pulled[-1]).get_object(0)
        zone = results_of(pulled[-1]).find_zone("all")
        (event,) = [e for sample in pulled for e in results_of(sample).list_events()]
        del pulled
        gc.collect()
        self.assertEqual(results.get_frame_size(), (64, 48))
        self.assertEqual(hand.get_attribute("handedness"), ("right", 1, 1.0))
        self.assertTrue(hand.is_in_zone("all"))
        self.assertEqual((zone.get_kind(), zone.get_inside()), (GstDnn.ZoneKind.POLYGON, 1))
        self.assertEqual(zone.get_point(2), (True, 64, 48))
        self.assertEqual(event.get_kind(), GstDnn.EventKind.ENTER)
        self.assertEqual(event.get_track_id(), hand.get_track_id())

    def test_changing_a_copy_leaves_the_buffer_alone(self):
        results = GstDnn.Results.new(8, 8)
        cat = GstDnn.Object.new("chat noir é", 0.5, 2, 2, 4, 1)
        cat.set_mask(GLib.Bytes.new(b"\xff\x00"), 2, 1)
        results.add_object(cat)
        buffer = Gst.Buffer.new()
        self.assertIsNone(GstDnn.buffer_get_results(buffer))
        GstDnn.buffer_add_results(buffer, results)
        GstDnn.buffer_get_results(buffer).get_object(0).set_track_id(5)
        (cat,) = GstDnn.buffer_get_results(buffer).list_objects()
        self.assertEqual((cat.get_label(), cat.get_track_id()), ("chat noir é", 0))
        self.assertEqual(cat.get_mask()[0].get_data(), b"\xff\xff\x00\x00")

    def test_errors_are_raised(self):
        with self.assertRaises(GLib.Error) as caught:
            GstDnn.Analyzer.new("nowhere.json").prepare()
        self.assertTrue(caught.exception.matches(GstDnn.error_quark(), GstDnn.Error.NOT_FOUND))
        self.assertIn("nowhere.json", caught.exception.message)


class WithHands(unittest.TestCase):
    def test_buffer_bus_and_analyzer_agree(self):
        pulled, messages = samples(
            "handtestsrc num-buffers=3 ! video/x-raw,format=BGR,width=320,height=240 "
            "! dnninfer model=hand-lite.json backend=cpu post-messages=true"
        )
        posted = [found for found in map(GstDnn.message_parse_results, messages) if found]
        del messages
        analyzer = GstDnn.Analyzer(model="hand-lite.json", backend=GstDnn.Backend.CPU)
        for sample, on_bus in zip(pulled, posted, strict=True):
            expected = joints(results_of(sample))
            self.assertEqual(len(expected), 21)
            self.assertEqual(joints(on_bus), expected)
            self.assertEqual(joints(analyzer.run(sample)), expected)

        analyzer.reset()
        analyzer.props.attach_tensors = True
        pixels = pulled[0].get_buffer().extract_dup(0, 320 * 240 * 3)
        found = analyzer.run_pixels(pixels, GstVideo.VideoFormat.BGR, 320, 240, 0)
        self.assertEqual(joints(found), joints(posted[0]))
        tensor = found.get_tensor(0)
        del found
        self.assertEqual(tensor.get_dims(), [1, 2016, 18])
        self.assertEqual(len(tensor.get_values()), 2016 * 18)


unittest.main()
