#!/usr/bin/env python3
"""What hand.json costs on the CPU: beside MediaPipe's Hands, at two frame sizes, and in memory.

Times are processor time, with frames that were decoded beforehand. Ours is the difference between a
long and a short pipeline, so that starting is left out. Rounds are interleaved. Needs GNU time.

    python3 -m venv mediapipe && mediapipe/bin/pip install mediapipe==0.10.14
    DNNINFER_TEST_DATA=... mediapipe/bin/python tests/bench/cpu_hands.py
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import cv2
import mediapipe
import numpy as np

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ["DNNINFER_TEST_DATA"], "hand")
STILL_FRAME = 120
FEW, MANY = 10, 160


def read_video() -> list[np.ndarray]:
    capture = cv2.VideoCapture(str(DATA / "media/reaching_hand.mp4"))
    frames = []
    while (result := capture.read())[0]:
        frames.append(cv2.cvtColor(result[1], cv2.COLOR_BGR2RGB))
    return frames


def launch(pipeline: str) -> tuple[float, float]:
    """Processor seconds, and the most megabytes resident."""
    with tempfile.NamedTemporaryFile("r") as report:
        timer = ["time", "--output", report.name, "--format=%U %S %M"]
        subprocess.run([*timer, "gst-launch-1.0", "-q", *pipeline.split()], check=True)
        user, system, kibibytes = map(float, report.read().split())
    return user + system, kibibytes * 1024 / 1e6


def infer(threads: int, properties: str = "") -> str:
    return f"dnninfer model=hand.json backend=cpu threads={threads} {properties} ! fakesink"


def our_video(file: Path, frames: list[np.ndarray], threads: int) -> float:
    """Seconds a frame."""
    height, width, _ = frames[0].shape
    caps = f"video/x-raw,format=RGB,width={width},height={height},framerate=30/1"

    def play(count: int, rest: str) -> float:
        source = f"filesrc location={file} blocksize={frames[0].nbytes} num-buffers={count}"
        return launch(f"{source} ! {caps} ! {rest}")[0]

    whole = play(len(frames), infer(threads)) - play(len(frames), "fakesink")
    return (whole - play(1, infer(threads)) + play(1, "fakesink")) / (len(frames) - 1)


def their_video(frames: list[np.ndarray]) -> float:
    with mediapipe.solutions.hands.Hands(max_num_hands=2, model_complexity=1) as hands:
        hands.process(frames[0])
        start = time.process_time()
        for frame in frames[1:]:
            hands.process(frame)
        return (time.process_time() - start) / (len(frames) - 1)


def our_still(image: np.ndarray, size: tuple[int, int], folder: Path) -> float:
    """Seconds a frame, with the detector running on each."""
    planes = cv2.cvtColor(cv2.resize(image, size), cv2.COLOR_RGB2YUV_I420)
    planes.tofile(file := folder / "still.yuv")
    parser = f"rawvideoparse format=i420 width={size[0]} height={size[1]}"
    source = f"filesrc location={file} blocksize={planes.nbytes} ! {parser} ! imagefreeze"
    few, many = (
        launch(f"{source} num-buffers={count} ! {infer(1, 'static-images=true')}")[0]
        for count in (FEW, MANY)
    )
    return (many - few) / (MANY - FEW)


def resident_at_1080p(frames: list[np.ndarray], folder: Path) -> float:
    with (file := folder / "1080p.yuv").open("wb") as stream:
        for frame in frames:
            cv2.cvtColor(cv2.resize(frame, (1920, 1080)), cv2.COLOR_RGB2YUV_I420).tofile(stream)
    caps = "video/x-raw,format=I420,width=1920,height=1080,framerate=30/1"
    source = f"filesrc location={file} blocksize={1920 * 1080 * 3 // 2}"
    return launch(f"{source} ! {caps} ! {infer(0)}")[1]


def report(name: str, ours: list[float], other_name: str, others: list[float]) -> None:
    ratios = np.divide(others, ours)
    print(
        f"{name} {statistics.median(ours) * 1e3:.1f} ms a frame; {other_name} "
        f"{statistics.median(others) * 1e3:.1f} ms, {np.median(ratios):.2f} times as much "
        f"({ratios.min():.2f} to {ratios.max():.2f} over the rounds)",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ["GST_PLUGIN_PATH"] = str(options.build / "gst/elements")
    os.environ["DNNINFER_MODEL_PATH"] = f"{ROOT / 'models'}:{DATA / 'models'}"
    # Or the first pipeline would be charged for scanning the plugins.
    subprocess.run(["gst-inspect-1.0", "dnninfer"], check=True, capture_output=True)
    frames = read_video()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print(f"resident at 1080p: {resident_at_1080p(frames, folder):.1f} MB")
        np.stack(frames).tofile(video := folder / "video.rgb")
        rounds = [
            (
                our_video(video, frames, 1),
                our_video(video, frames, 0),
                their_video(frames),
                our_still(frames[STILL_FRAME], (1280, 720), folder),
                our_still(frames[STILL_FRAME], (3840, 2160), folder),
            )
            for _ in range(options.rounds)
        ]
    one_thread, all_threads, theirs, small, large = map(list, zip(*rounds, strict=True))
    report("one thread", one_thread, "MediaPipe", theirs)
    report("all threads", all_threads, "MediaPipe", theirs)
    report("720p", small, "4K", large)


if __name__ == "__main__":
    main()
