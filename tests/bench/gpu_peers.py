#!/usr/bin/env python3
"""Times dnntool's OpenCL backend beside cuDNN and OpenCV's OpenCL target, in one run.

Batch 1, medians, wall clock from the first launch to the end of the wait, with the input already
on the device. cuDNN is PyTorch replaying a CUDA graph: batch norms folded, cudnn.benchmark on, TF32
off, fp16 channels-last. OpenCV's figure includes its own transfers. Our outputs are first held
against ONNX Runtime's, or for TFLite files against our plain C kernels.

Needs torch with CUDA, onnx, onnxruntime and opencv-python, and DNNINFER_TEST_DATA:

    python3 tests/bench/gpu_peers.py [--tune] [--layers FOLDER] [--chart FILE]

Exits with 1 if an output is out of tolerance.
"""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

import cudnn
import numpy as np
import onnxruntime
from chart import write_chart
from networks import write_network
from timing import TOLERANCES, add_dnntool_options, dnntool, median_ms, our_outputs, worst_error

SHAPES = {
    "openpose-hand": (1, 3, 368, 368),
    "resnet-50": (1, 3, 224, 224),
    "mobilenet-v2": (1, 3, 224, 224),
    "squeezenet-1.1": (1, 3, 224, 224),
    "palm-lite": (1, 192, 192, 3),
    "landmark-lite": (1, 224, 224, 3),
    "yolox-nano": (1, 3, 416, 416),
}
FILES = {
    "palm-lite": "hand/models/palm_detection_lite.tflite",
    "landmark-lite": "hand/models/hand_landmark_lite.tflite",
    "yolox-nano": "zoo/models/yolox_nano.onnx",
}
RANGES = {"yolox-nano": 255}  # of the input that it was trained on; else 1
RUNS = 300


def time_opencv(model: Path, image: np.ndarray) -> str:
    os.environ.update(OPENCV_DNN_OPENCL_ALLOW_ALL_DEVICES="1", OPENCV_OPENCL_DEVICE=":GPU:")
    import cv2

    if not cv2.ocl.useOpenCL():  # it would run on the CPU without a word
        return "finds no GPU: name the loader in OPENCV_OPENCL_RUNTIME"
    classic = {"engine": cv2.dnn.ENGINE_CLASSIC} if hasattr(cv2.dnn, "ENGINE_CLASSIC") else {}
    net = cv2.dnn.readNet(str(model), **classic)
    net.setPreferableTarget(cv2.dnn.DNN_TARGET_OPENCL)
    blob = image.transpose(0, 3, 1, 2).copy() if model.suffix == ".tflite" else image
    taken = median_ms(lambda: (net.setInput(blob), net.forward(net.getUnconnectedOutLayersNames())))
    return f"{taken:.2f} ms on {cv2.ocl.Device.getDefault().name()}"


def reference(options: argparse.Namespace, model: Path, image: np.ndarray) -> list[np.ndarray]:
    if model.suffix == ".tflite":
        flags = ["--backend=cpu", "--low-memory"]
        return our_outputs(options, model, image, *flags, DNNINFER_CPU="scalar")
    session = onnxruntime.InferenceSession(model, providers=["CPUExecutionProvider"])
    return session.run(None, {session.get_inputs()[0].name: image})


def model_file(name: str, folder: Path) -> Path:
    if name in FILES:
        return Path(os.environ["DNNINFER_TEST_DATA"], FILES[name])
    return write_network(name, folder)


def measure(options: argparse.Namespace, name: str, folder: Path, speedups: dict) -> bool:
    """Prints the network's figures, notes our speed over cuDNN's, and says whether we are right."""
    image = np.random.default_rng(1).random(SHAPES[name], np.float32) * RANGES.get(name, 1)
    model = model_file(name, folder)
    expected = reference(options, model, image)
    right = True
    for precision, tolerance in TOLERANCES.items():
        flags = ["--backend=opencl", f"--device={options.device}", f"--precision={precision}"]
        if options.tune:
            dnntool(options, "tune", model, *flags)
        error = worst_error(our_outputs(options, model, image, *flags), expected)
        right &= error <= tolerance
        report = dnntool(options, "bench", model, "--json", "--layers", f"--runs={RUNS}", *flags)
        if options.layers:
            (options.layers / f"{name}-{precision}.json").write_text(report)
        ours = json.loads(report)
        line = f"{name:15} {precision}  ours {ours['median_ms']:7.3f} ms"
        line += f", {ours['launches']:3} launches, error {error:.1e}, on {ours['device']}"
        if "cudnn" in options.peers and name not in FILES:
            replay = cudnn.load(model, image, precision == "fp16")
            error = worst_error([replay().float().cpu().numpy()], expected)
            theirs = median_ms(replay)
            speedups.setdefault(name, {})[precision] = theirs / ours["median_ms"]
            line += f"; cuDNN {theirs:7.3f} ms, error {error:.1e}"
        print(line, flush=True)
    if "opencv" in options.peers:
        print(f"{name:15} fp32  OpenCV's OpenCL {time_opencv(model, image)}", flush=True)
    return right


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_dnntool_options(parser)
    parser.add_argument("--networks", nargs="+", choices=SHAPES, default=list(SHAPES))
    peers = ["cudnn", "opencv"]
    parser.add_argument("--peers", nargs="*", choices=peers, default=peers)
    parser.add_argument("--tune", action="store_true", help="run dnntool tune first")
    parser.add_argument("--layers", type=Path, help="a folder for each kernel's time, as JSON")
    parser.add_argument("--chart", type=Path, help="an SVG file for the speed-ups over cuDNN")
    options = parser.parse_args()
    speedups: dict[str, dict[str, float]] = {}
    with tempfile.TemporaryDirectory() as folder:
        results = [measure(options, name, Path(folder), speedups) for name in options.networks]
    if options.chart and speedups:
        write_chart(options.chart, "Our speed over cuDNN's", speedups)
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
