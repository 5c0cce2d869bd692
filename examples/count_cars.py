#!/usr/bin/python3
"""Counts the cars of a video that cross the lines of a zone file.

usage: count_cars.py VIDEO [ZONES]

`dnntool fetch objects.json` gets the model. Without ZONES, the line is road.json's, across the
middle. Whatever crosses it counts, because from straight above, as in Intel's car-detection.mp4,
this model takes a car for a phone or a suitcase. For a side view, give the line "classes": ["car"].
"""

import sys
from collections import Counter
from pathlib import Path
from typing import Any

import gi  # type: ignore

gi.require_versions({"Gst": "1.0", "GstDnn": "1.0"})
from gi.repository import Gst, GstDnn  # type: ignore  # noqa: E402

PIPELINE = """
    filesrc name=file ! decodebin ! videoconvert ! dnninfer model=objects.json ! dnntrack
    ! dnnzones name=zones post-messages=false ! fakesink name=sink signal-handoffs=true
"""


def on_frame(_sink: Any, buffer: Any, _pad: Any, counts: Counter[str]) -> None:
    for event in GstDnn.buffer_get_results(buffer).list_events():
        if event.get_kind() == GstDnn.EventKind.CROSS:
            way = "down" if event.is_forward() else "up"
            counts[way] += 1
            print(f"{buffer.pts / Gst.SECOND:.1f} s: car {event.get_track_id()} goes {way}")


def main(video: str, zones: str = str(Path(__file__).with_name("road.json"))) -> None:
    Gst.init(None)
    counts: Counter[str] = Counter()
    pipeline = Gst.parse_launch(PIPELINE)
    pipeline.get_by_name("file").props.location = video
    pipeline.get_by_name("zones").props.config = zones
    pipeline.get_by_name("sink").connect("handoff", on_frame, counts)

    pipeline.set_state(Gst.State.PLAYING)
    bus, wanted = pipeline.get_bus(), Gst.MessageType.EOS | Gst.MessageType.ERROR
    while not (end := bus.timed_pop_filtered(Gst.SECOND // 10, wanted)):
        pass  # A wait without an end would not see Ctrl-C.
    pipeline.set_state(Gst.State.NULL)
    if end.type == Gst.MessageType.ERROR:
        error, details = end.parse_error()
        sys.exit(f"{error.message}\n{details}")
    print(f"{counts['up']} up, {counts['down']} down")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
