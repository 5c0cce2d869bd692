"""Runs one of the generated ONNX networks with PyTorch on cuDNN, as a CUDA graph."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

# Each takes the node's attributes, then its inputs. Nothing else reads what is changed in place.
OPERATORS = {
    "Conv": lambda a, *x: functional.conv2d(*x, a["strides"], a["pads"][0], groups=a["group"]),
    "Relu": lambda a, x: x.relu_(),
    "Clip": lambda a, x, low, high: x.clamp_(low, high),
    "Add": lambda a, x, y: x + y,
    "Concat": lambda a, *x: torch.cat(x, a["axis"]),
    "MaxPool": lambda a, x: functional.max_pool2d(x, a["kernel_shape"], a["strides"], a["pads"][0]),
    "GlobalAveragePool": lambda a, x: functional.adaptive_avg_pool2d(x, 1),
    "Flatten": lambda a, x: x.flatten(1),
    "Gemm": lambda a, *x: functional.linear(*x),
}


def to_device(array: np.ndarray, half: bool) -> torch.Tensor | float:
    if array.ndim == 0:
        return float(array)
    tensor = torch.tensor(array, device="cuda", dtype=torch.half if half else torch.float)
    return tensor.to(memory_format=torch.channels_last) if half and array.ndim == 4 else tensor


def load(model: Path, image: np.ndarray, half: bool) -> Callable[[], torch.Tensor]:
    """Returns a function that replays the network, waits, and gives its output on the device."""
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    graph = onnx.load(model).graph
    values = {c.name: to_device(numpy_helper.to_array(c), half) for c in graph.initializer}
    values[graph.input[0].name] = to_device(image, half)

    def evaluate() -> None:
        for node in graph.node:
            attributes = {a.name: helper.get_attribute_value(a) for a in node.attribute}
            inputs = [values[name] for name in node.input]
            values[node.output[0]] = OPERATORS[node.op_type](attributes, *inputs)

    evaluate()  # lets cuDNN choose its algorithms
    recording = torch.cuda.CUDAGraph()
    with torch.cuda.graph(recording):
        evaluate()

    def replay() -> torch.Tensor:
        recording.replay()
        torch.cuda.synchronize()
        return values[graph.output[0].name]

    return replay
