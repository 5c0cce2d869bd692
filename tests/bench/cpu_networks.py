"""The networks of the CPU benchmark, and how the files of those that are not test data are made."""

import os
from collections.abc import Callable
from contextlib import chdir
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

CALIBRATION_PICTURES = 4


class Network(NamedTuple):
    shape: tuple[int, ...]
    source: str | Callable[["Network", Path], None]  # under DNNINFER_TEST_DATA, or what writes it
    number_type: type = np.float32

    def picture(self, seed: int = 1) -> np.ndarray:
        random = np.random.default_rng(seed)
        if self.number_type is np.float32:
            return random.random(self.shape, np.float32)
        return random.integers(0, 256, self.shape).astype(self.number_type)


def build(name: str, _network: Network, path: Path) -> None:
    from networks import write_network

    write_network(name, path.parent).rename(path)


def export_transformer(name: str, _network: Network, path: Path) -> None:
    import transformer_exports

    transformer_exports.export(name, path)


def export_yolo(network: Network, path: Path) -> None:
    from compare_onnx import export_ultralytics

    with chdir(path.parent):
        export_ultralytics("yolo11n", path, network.shape[2])


def export_deeplab(network: Network, path: Path) -> None:
    import torch
    import torchvision
    from compare_onnx import calibrate

    torch.manual_seed(1)
    model = torchvision.models.get_model("deeplabv3_mobilenet_v3_large", weights_backbone=None)
    model = calibrate(model, network.shape[2])
    torch.onnx.export(model, (torch.rand(network.shape),), path, opset_version=17, dynamo=False)


def quantize(name: str, network: Network, path: Path) -> None:
    """As ONNX Runtime's guide recommends for x86: QDQ, with weights scaled by channel."""
    import onnx
    from onnxruntime import quantization

    original = model_path(name, path.parent)
    port = onnx.load(original).graph.input[0].name
    feeds = ({port: network.picture(seed)} for seed in range(2, 2 + CALIBRATION_PICTURES))

    class Pictures(quantization.CalibrationDataReader):
        def get_next(self) -> dict | None:
            return next(feeds, None)

    quantization.quantize_static(
        original, path, Pictures(), per_channel=True, activation_type=quantization.QuantType.QUInt8
    )


def square(side: int) -> tuple[int, ...]:
    return (1, 3, side, side)


FLOAT = {
    "palm": Network((1, 192, 192, 3), "hand/models/palm_detection_full.tflite"),
    "landmark": Network((1, 224, 224, 3), "hand/models/hand_landmark_full.tflite"),
    "yolox-nano": Network(square(416), "zoo/models/yolox_nano.onnx"),
    "yolo11n": Network(square(320), export_yolo),
    "mobilenet-v2": Network(square(224), partial(build, "mobilenet-v2")),
    "resnet-50": Network(square(224), partial(build, "resnet-50")),
    "vit-tiny": Network(square(224), partial(export_transformer, "vit_tiny_patch16_224")),
    "convnext-tiny": Network(square(224), partial(export_transformer, "convnext_tiny")),
    "segformer-b0": Network(square(256), partial(export_transformer, "segformer")),
    "deeplabv3": Network(square(320), export_deeplab),
    "mobilevit-xxs": Network(square(256), partial(export_transformer, "mobilevit_xxs")),
}
QUANTISED = {
    "mobilenet-v2-int8": Network(
        (1, 224, 224, 3), "zoo/models/mobilenet_v2_224_int8.tflite", np.uint8
    ),
    "mobilenet-v2-qdq": Network(square(224), partial(quantize, "mobilenet-v2")),
    "resnet-50-qdq": Network(square(224), partial(quantize, "resnet-50")),
    "yolo11n-qdq": Network(square(320), partial(quantize, "yolo11n")),
}
# Timed only if they are named.
OTHERS = {
    # Its outputs are ranked lists, which rounding reorders, so no peer agrees with them.
    "ssd-uint8": Network((1, 300, 300, 3), "recent/ssd_mobilenet_v1_uint8.tflite", np.uint8),
    "palm-lite": Network((1, 192, 192, 3), "hand/models/palm_detection_lite.tflite"),
    "landmark-lite": Network((1, 224, 224, 3), "hand/models/hand_landmark_lite.tflite"),
    "ultraface": Network((1, 3, 240, 320), "zoo/models/ultraface_rfb320.onnx"),
    "openpose-hand": Network(square(368), partial(build, "openpose-hand")),
    "deeplabv3-uint8": Network(
        (1, 513, 513, 3), "zoo/models/deeplabv3_dm05_uint8.tflite", np.uint8
    ),
    "yunet-qdq": Network(square(320), "zoo/models/yunet_n_320_qdq.onnx"),
    "vit-tiny-qdq": Network(square(224), partial(quantize, "vit-tiny")),
    "deeplabv3-qdq": Network(square(320), partial(quantize, "deeplabv3")),
}
NETWORKS = FLOAT | QUANTISED | OTHERS


def model_path(name: str, folder: Path) -> Path:
    """A file that has to be made is kept in the folder."""
    network = NETWORKS[name]
    if callable(network.source):
        path = folder.resolve() / f"{name}.onnx"
        if not path.exists():
            folder.mkdir(parents=True, exist_ok=True)
            network.source(network, path)
        return path
    if "DNNINFER_TEST_DATA" not in os.environ:
        raise RuntimeError(f"set DNNINFER_TEST_DATA to the folder that holds {network.source}")
    return Path(os.environ["DNNINFER_TEST_DATA"], network.source)
