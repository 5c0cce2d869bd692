"""The peers of the CPU benchmark, each set to a number of threads, and to fp32 if the job asks.

A loader returns a function that runs the model once on the given input and returns its outputs.
It imports its own package, so that only the peers asked for need to be installed.
"""

import importlib.util
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

Run = Callable[[], list[np.ndarray]]


class Job(NamedTuple):
    model: Path
    image: np.ndarray
    threads: int
    precision: str
    folder: Path  # for files that belong to this model


def load_openvino(job: Job) -> Run:
    sys.modules["openvino_telemetry"] = None  # else importing OpenVINO reports home
    import openvino

    options = {
        "INFERENCE_NUM_THREADS": job.threads,
        "PERFORMANCE_HINT": "LATENCY",
        "NUM_STREAMS": 1,
    }
    if job.precision == "fp32":
        options["INFERENCE_PRECISION_HINT"] = "f32"
    request = openvino.Core().compile_model(str(job.model), "CPU", options).create_infer_request()
    request.set_input_tensor(openvino.Tensor(job.image))

    def run() -> list[np.ndarray]:
        return list(request.infer(share_outputs=True).values())

    return run


def load_onnxruntime(job: Job) -> Run:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(job.model, options, ["CPUExecutionProvider"])
    feed = {session.get_inputs()[0].name: job.image}
    return lambda: session.run(None, feed)


def load_litert(job: Job) -> Run:
    from ai_edge_litert.interpreter import Interpreter

    interpreter = Interpreter(str(job.model), num_threads=job.threads)
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    results = [output["index"] for output in interpreter.get_output_details()]

    def run() -> list[np.ndarray]:
        interpreter.set_tensor(source, job.image)
        interpreter.invoke()
        return [interpreter.get_tensor(index) for index in results]

    return run


def convert_for_ncnn(job: Job) -> Path:
    """Runs the converter in the pnnx wheel, whose Python side would need PyTorch."""
    parameters = job.folder / "net.ncnn.param"
    if not parameters.exists():
        package = importlib.util.find_spec("pnnx")
        if package is None or package.origin is None:
            raise ModuleNotFoundError("No module named 'pnnx'")
        shutil.copyfile(job.model, job.folder / "net.onnx")
        command = [Path(package.origin).with_name("pnnx"), "net.onnx", "fp16=0"]
        subprocess.run(command, cwd=job.folder, check=True, capture_output=True)
    return parameters


def load_ncnn(job: Job) -> Run:
    import ncnn

    parameters = convert_for_ncnn(job)
    net = ncnn.Net()
    net.opt.num_threads = job.threads
    net.opt.use_vulkan_compute = False
    if job.precision == "fp32":
        net.opt.use_fp16_packed = net.opt.use_fp16_storage = net.opt.use_fp16_arithmetic = False
        net.opt.use_bf16_storage = False
    if net.load_param(str(parameters)) or net.load_model(str(parameters.with_suffix(".bin"))):
        raise RuntimeError("the converted model does not load")
    image = ncnn.Mat(job.image[0]).clone()

    def run() -> list[np.ndarray]:
        with net.create_extractor() as extractor:
            extractor.input(net.input_names()[0], image)
            return [np.array(extractor.extract(name)[1]) for name in net.output_names()]

    return run


def load_opencv(job: Job) -> Run:
    import cv2

    cv2.setNumThreads(job.threads)
    net = cv2.dnn.readNet(str(job.model))
    names = net.getUnconnectedOutLayersNames()
    # OpenCV takes every image with its channels first.
    turned = job.image.transpose(0, 3, 1, 2) if job.model.suffix == ".tflite" else job.image
    image = np.ascontiguousarray(turned)

    def run() -> list[np.ndarray]:
        net.setInput(image)
        return list(net.forward(names))

    return run


class Peer(NamedTuple):
    package: str
    formats: tuple[str, ...]
    load: Callable[[Job], Run]


PEERS = {
    "openvino": Peer("openvino", (".onnx", ".tflite"), load_openvino),
    "onnxruntime": Peer("onnxruntime", (".onnx",), load_onnxruntime),
    "litert": Peer("ai-edge-litert", (".tflite",), load_litert),
    "ncnn": Peer("ncnn", (".onnx",), load_ncnn),
    "opencv": Peer("opencv-python-headless", (".onnx", ".tflite"), load_opencv),
}
