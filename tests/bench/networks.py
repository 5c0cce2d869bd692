"""Well-known networks and random chains as ONNX files with seeded weights, for timing only."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


class Value(NamedTuple):
    name: str
    channels: int


class Builder:
    """Adds nodes to an NCHW graph. Batch normalisation counts as already folded."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []
        self.random = np.random.default_rng(1)

    def constant(self, values: np.ndarray | float) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values, np.float32), name))
        return name

    def node(self, op: str, inputs: list[str], channels: int, **attributes: object) -> Value:
        name = f"n{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return Value(name, channels)

    def conv(
        self, x: Value, out: int, size: int, stride: int = 1, groups: int = 1, gain: float = 2
    ) -> Value:
        """The default gain keeps values at one scale through a following ReLU."""
        shape = (out, x.channels // groups, size, size)
        weights = self.constant(self.random.normal(0, np.sqrt(gain / np.prod(shape[1:])), shape))
        bias = self.constant(self.random.normal(0, 0.05, out))
        window = {"kernel_shape": [size] * 2, "strides": [stride] * 2, "pads": [size // 2] * 4}
        return self.node("Conv", [x.name, weights, bias], out, group=groups, **window)

    def relu(self, x: Value) -> Value:
        return self.node("Relu", [x.name], x.channels)

    def relu6(self, x: Value) -> Value:
        return self.node("Clip", [x.name, self.constant(0), self.constant(6)], x.channels)

    def add(self, x: Value, y: Value) -> Value:
        return self.node("Add", [x.name, y.name], x.channels)

    def max_pool(self, x: Value, size: int) -> Value:
        window = {"kernel_shape": [size] * 2, "strides": [2, 2], "pads": [(size - 1) // 2] * 4}
        return self.node("MaxPool", [x.name], x.channels, **window)

    def classifier(self, x: Value) -> Value:
        x = self.node("GlobalAveragePool", [x.name], x.channels)
        x = self.node("Flatten", [x.name], x.channels)
        weights = self.constant(self.random.normal(0, x.channels**-0.5, (1000, x.channels)))
        return self.node("Gemm", [x.name, weights, self.constant(np.zeros(1000))], 1000, transB=1)


def mobilenet_v2(b: Builder, x: Value) -> Value:
    x = b.relu6(b.conv(x, 32, 3, 2))
    for expansion, channels, blocks, stride in [
        (1, 16, 1, 1),
        (6, 24, 2, 2),
        (6, 32, 3, 2),
        (6, 64, 4, 2),
        (6, 96, 3, 1),
        (6, 160, 3, 2),
        (6, 320, 1, 1),
    ]:
        for block in range(blocks):
            wide = x.channels * expansion
            y = b.relu6(b.conv(x, wide, 1)) if expansion > 1 else x
            y = b.relu6(b.conv(y, wide, 3, 1 if block else stride, groups=wide))
            y = b.conv(y, channels, 1, gain=1)
            x = b.add(x, y) if block else y
    return b.classifier(b.relu6(b.conv(x, 1280, 1)))


def resnet50(b: Builder, x: Value) -> Value:
    x = b.max_pool(b.relu(b.conv(x, 64, 7, 2)), 3)
    for width, blocks, stride in [(64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)]:
        for block in range(blocks):
            shortcut = x if block else b.conv(x, 4 * width, 1, stride, gain=1)
            y = b.relu(b.conv(x, width, 1))
            y = b.relu(b.conv(y, width, 3, 1 if block else stride))
            x = b.relu(b.add(b.conv(y, 4 * width, 1, gain=0.25), shortcut))
    return b.classifier(x)


def openpose_hand(b: Builder, x: Value) -> Value:
    for block, widths in enumerate([[64] * 2, [128] * 2, [256] * 4, [512] * 6 + [128]]):
        x = b.max_pool(x, 2) if block else x
        for width in widths:
            x = b.relu(b.conv(x, width, 3))
    features = x
    maps = b.conv(b.relu(b.conv(features, 512, 1)), 22, 1, gain=1)
    for _ in range(5):
        x = b.node("Concat", [maps.name, features.name], 150, axis=1)
        for _ in range(5):
            x = b.relu(b.conv(x, 128, 7))
        maps = b.conv(b.relu(b.conv(x, 128, 1)), 22, 1, gain=1)
    return maps


def squeezenet(b: Builder, x: Value) -> Value:
    x = b.relu(b.conv(x, 64, 3, 2))
    for widths in [[16, 16], [32, 32], [48, 48, 64, 64]]:
        x = b.max_pool(x, 3)
        for width in widths:
            squeezed = b.relu(b.conv(x, width, 1))
            halves = [b.relu(b.conv(squeezed, 4 * width, size)).name for size in (1, 3)]
            x = b.node("Concat", halves, 8 * width, axis=1)
    x = b.node("GlobalAveragePool", [b.relu(b.conv(x, 1000, 1)).name], 1000)
    return b.node("Flatten", [x.name], 1000)


def some_width(b: Builder, base: int, most: float) -> int:
    factors = [f for f in (0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4) if f <= most]
    return max(16, int(base * b.random.choice(factors)) // 8 * 8)


def dense_chain(b: Builder, x: Value, base: int, stages: int, sizes: tuple[int, ...]) -> Value:
    for _ in range(stages):
        for _ in range(9):
            size = int(b.random.choice(sizes)) if x.channels <= 1.5 * base else 1
            x = b.relu(b.conv(x, some_width(b, base, 1.5 if size > 1 else 4), size))
        x = b.relu(b.conv(b.relu(b.conv(x, base, 1)), base * 3 // 2, max(sizes), 2))
        base *= 2
    return x


def depthwise_chain(b: Builder, x: Value) -> Value:
    for base in (16, 28, 49, 85, 148):
        for stride in (1, 1, 2):
            x = b.relu(b.conv(x, 4 * some_width(b, base, 1.5), 1))
            x = b.relu(
                b.conv(x, x.channels, int(b.random.choice((3, 3, 5, 7))), stride, x.channels)
            )
            x = b.conv(x, some_width(b, base, 1.5), 1, gain=1)
    return x


def stem_chain(b: Builder, x: Value) -> Value:
    for layer in [(32, 3, 2), (16, 3, 1), (64, 7, 2), (24, 5, 1), (48, 3, 1), (32, 3, 2)]:
        x = b.conv(b.relu(b.conv(x, *layer)), 3, 1, gain=1)
    return x


class Recipe(NamedTuple):
    build: Callable[[Builder, Value], Value]
    side: int
    output_shape: list[int] | None = None


RECIPES = {
    "mobilenet-v2": Recipe(mobilenet_v2, 224, [1, 1000]),
    "resnet-50": Recipe(resnet50, 224, [1, 1000]),
    "squeezenet-1.1": Recipe(squeezenet, 224, [1, 1000]),
    "openpose-hand": Recipe(openpose_hand, 368, [1, 22, 46, 46]),
}
CHAINS = {
    "windows": Recipe(partial(dense_chain, base=32, stages=5, sizes=(1, 3, 3)), 120),
    "narrow-windows": Recipe(partial(dense_chain, base=16, stages=5, sizes=(1, 3, 3)), 176),
    "tokens": Recipe(partial(dense_chain, base=128, stages=4, sizes=(1,)), 60),
    "depthwise": Recipe(depthwise_chain, 104),
    "stems": Recipe(stem_chain, 384),
}


def write_network(name: str, folder: Path) -> Path:
    recipe = (RECIPES | CHAINS)[name]
    builder = Builder()
    output = recipe.build(builder, Value("image", 3))
    input_shape = [1, 3, recipe.side, recipe.side]
    graph = helper.make_graph(
        builder.nodes,
        name,
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, input_shape)],
        [helper.make_tensor_value_info(output.name, TensorProto.FLOAT, recipe.output_shape)],
        builder.constants,
    )
    opsets = [helper.make_opsetid("", 13)]
    path = folder / f"{name}.onnx"
    onnx.save(helper.make_model(graph, opset_imports=opsets, ir_version=7), path)
    return path
