"""Tracks hands in a file, a URI or a camera; by default in the first webcam, else in drawn video.

The video is shown in a window. With no display, or with --output, it goes into a WebM file.
"""

import argparse
import json
import mimetypes
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

DEFAULT_OUTPUT = Path(__file__).resolve().parent.parent / "build" / "hands.webm"
RECORDED_FRAMES = 300
RECORDED_STILL_FRAMES = 30

# Best first. Among the modes that match, v4l2src takes the largest. USB 2 cannot carry large raw
# frames quickly, so many webcams reach 25 frames/s only at a small size or as MJPEG.
FAST = "framerate=[25/1,1000/1]"
CAMERA_MODES = [
    f"video/x-raw,width=[640,1920],{FAST}",
    f"image/jpeg,width=[640,1920],{FAST}",
    f"video/x-raw,{FAST}",
    f"image/jpeg,{FAST}",
    "video/x-raw",
    "image/jpeg",
]


@dataclass
class Source:
    name: str
    elements: list[str]  # in the words of gst-launch-1.0
    recorded_frames: int | None = None  # for one that never ends


def quoted(text: object) -> str:
    """A property's value that gst-launch-1.0 reads back unchanged."""
    return '"' + re.sub(r'(["\\])', r"\\\1", str(text)) + '"'


def launch_command(elements: Iterable[str], *options: str) -> list[str]:
    # gst-launch-1.0 joins its arguments with spaces, and escapes none within quotes.
    words = re.findall(r'(?:"(?:\\.|[^"\\])*"|\S)+', " ! ".join(elements))
    return ["gst-launch-1.0", *options, *words]


def runs(*elements: str) -> bool:
    try:
        command = launch_command(elements, "--quiet")
        return subprocess.run(command, capture_output=True, timeout=20).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def camera_source(device: Path) -> Source | None:
    camera = f"v4l2src device={quoted(device)}"
    for mode in CAMERA_MODES:
        if runs(f"{camera} num-buffers=1", mode, "fakesink"):
            mjpeg = mode.startswith("image/jpeg")
            elements = [camera, mode, *(["jpegdec"] if mjpeg else []), "videoconvert"]
            return Source(f"{device} (MJPEG)" if mjpeg else str(device), elements, RECORDED_FRAMES)
    return None


def media_source(name: str, uri: str) -> Source:
    # Phones store their video on its side, with a tag that says so.
    elements = [
        f"uridecodebin uri={quoted(uri)}",
        "videoconvert",
        "videoflip video-direction=auto",
    ]
    kind = mimetypes.guess_type(uri)[0] or ""
    if kind.startswith("image/") and kind != "image/gif":
        still = [*elements, "imagefreeze", "video/x-raw,framerate=30/1"]
        return Source(name, still, RECORDED_STILL_FRAMES)
    return Source(name, elements)


def default_source(in_window: bool) -> Source:
    for number in range(16):
        device = Path(f"/dev/video{number}")
        if device.is_char_device() and (camera := camera_source(device)):
            return camera
    drawn = [f"handtestsrc hands=2 is-live={in_window}", "video/x-raw,width=1280,height=720"]
    return Source(
        "drawn hands, as no webcam gives video",
        drawn,
        RECORDED_FRAMES,
    )


def choose_source(name: str | None, in_window: bool) -> Source:
    if name is None:
        return default_source(in_window)
    path = Path(name)
    if re.match(r"[a-zA-Z][a-zA-Z0-9+.-]*://", name):
        return media_source(name, name)
    if path.is_char_device():
        return camera_source(path) or sys.exit(
            f"{name}: gives no video. Is it a camera, is it free, and are you in the group 'video'?"
        )
    if not path.is_file():
        sys.exit(f"{name}: no such file or device")
    return media_source(name, path.resolve().as_uri())


def has_display() -> bool:
    sinks = {"DISPLAY": "ximagesink", "WAYLAND_DISPLAY": "waylandsink"}
    return any(
        os.environ.get(variable) and runs("fakesrc num-buffers=0", sink)
        for variable, sink in sinks.items()
    )


class Report:
    """Reads what gst-launch-1.0 --messages and dnnpublish print, and tells the user the gist."""

    def __init__(self) -> None:
        self.device = "an unknown device"
        self.frames = 0
        self.frames_with_hands = 0
        self.first_time = self.last_time = self.shown_time = 0.0
        self.window_closed = False

    def read(self, line: str) -> None:
        # A message is printed in two parts, and a frame's line can come between them.
        if frame := re.match(r'(?:Got message [^{]*)?(\{"frame":.*)', line):
            self.count(json.loads(frame[1]))
        elif "dnn-backend," in line:
            fields = re.findall(r'(\w+)=\(string\)("(?:\\.|[^"\\])*"|[^,;]*)', line)
            told = {key: re.sub(r'\\(.)|"', r"\1", value) for key, value in fields}
            self.device = f"{told['device']} ({told['backend']})"
            print(f"Device: {self.device}: {told['reason']}")
        elif "window was closed" in line:
            self.window_closed = True
        elif remark := re.match(r"(ERROR|WARNING): (?:from element \S*/(\S+): )?(.*)", line):
            print(": ".join(filter(None, remark.groups())), file=sys.stderr)

    def count(self, frame: dict[str, object]) -> None:
        self.last_time = time.monotonic()
        if not self.frames:
            self.first_time = self.shown_time = self.last_time
        self.frames += 1
        self.frames_with_hands += bool(frame["objects"])
        if sys.stdout.isatty() and self.last_time - self.shown_time > 0.5:
            self.shown_time = self.last_time
            print(f"{self.frames} frames, {self.rate():.1f} frames/s ", end="\r", flush=True)

    def rate(self) -> float:
        return (self.frames - 1) / max(self.last_time - self.first_time, 1e-6)

    def summary(self) -> str:
        return (
            f"{self.frames} frames, {self.frames_with_hands} with hands, "
            f"at {self.rate():.1f} frames/s on {self.device}"
        )


def play(elements: list[str]) -> bool:
    command = launch_command(elements, "--eos-on-shutdown", "--messages")
    shown = " ".join(
        word if word == "!" else shlex.quote(word) for word in launch_command(elements)
    )
    print(f"Pipeline: {shown}", flush=True)
    report = Report()
    # Ctrl-C reaches gst-launch-1.0 as well, which finishes the file and exits.
    signal.signal(signal.SIGINT, lambda *_: None)
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        env={**os.environ, "LC_ALL": "C.UTF-8", "LANGUAGE": ""},
        text=True,
        errors="replace",
    ) as process:
        for line in process.stdout or ():
            report.read(line)
    if report.frames:
        print(report.summary())
    return report.frames > 0 and (process.returncode == 0 or report.window_closed)


def main() -> int:
    parser = argparse.ArgumentParser(prog="tools/run", description=__doc__)
    parser.add_argument("source", nargs="?", metavar="FILE|URI|DEVICE")
    parser.add_argument("--model", default="hand.json", help="a manifest (default: hand.json)")
    parser.add_argument("--backend", default="auto", choices=["auto", "opencl", "cpu"])
    parser.add_argument("--output", type=Path, help="write this WebM file and open no window")
    parser.add_argument(
        "--frames",
        type=int,
        help=f"stop after so many; a camera is recorded for {RECORDED_FRAMES} by default",
    )
    arguments = parser.parse_args()
    if arguments.frames is not None and arguments.frames < 1:
        parser.error("--frames must be at least 1")

    output = arguments.output or (None if has_display() else DEFAULT_OUTPUT)
    source = choose_source(arguments.source, in_window=not output)
    if (
        output
        and output.exists()
        and arguments.source
        and output.resolve() == Path(arguments.source).resolve()
    ):
        parser.error(f"{output} would be both read and written; choose another --output")
    if subprocess.run(["dnntool", "fetch", arguments.model]).returncode != 0:
        return 1

    elements = list(source.elements)
    if frames := arguments.frames or (output and source.recorded_frames):
        # identity ends the stream in place of that buffer.
        elements.append(f"identity eos-after={frames + 1}")
    elements += [
        "queue max-size-buffers=2",
        f"dnninfer model={quoted(arguments.model)} backend={arguments.backend}",
        "dnnpublish",
        "overlay",
    ]
    if output:
        encoder = "vp8enc deadline=1 cpu-used=8 target-bitrate=4000000"
        elements += [
            "queue max-size-buffers=4",
            "videoconvert",
            encoder,
            "webmmux",
            f"filesink location={quoted(output)}",
        ]

    print(f"Source: {source.name}")
    print("Recording; Ctrl-C stops." if output else "Close the window or press Ctrl-C to stop.")
    if not play(elements):
        print(f"Tracking failed on {source.name}", file=sys.stderr)
        return 1
    if output:
        print(f"Wrote {output}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
