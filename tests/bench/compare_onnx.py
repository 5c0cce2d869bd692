#!/usr/bin/env python3
"""Compares dnntool's raw outputs with ONNX Runtime's, on fresh exports and on given .onnx files.

Needs numpy, onnx and onnxruntime; exporting also needs torch, torchvision, timm, ultralytics,
transformers and onnxscript. A name that ends in -dynamo goes through PyTorch's newer exporter.
"""

import argparse
import os
import sys
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import transformer_exports
from comparison import (
    FP16_TOLERANCE,
    SET_TOLERANCE,
    TOLERANCE,
    error_as_sets,
    error_of,
    largest_error,
)

ULTRALYTICS = ["yolov5n", "yolov8n", "yolov8n-pose", "yolov8n-seg", "yolo11n"]
TORCHVISION = ["resnet50", "mobilenet_v3_large", "mobilenet_v3_small", "efficientnet_b0"]
PRETRAINED = ["resnet18.a1_in1k"]


def calibrate(model, side):
    """Sets the batch statistics, without which random weights let the input fade to nothing."""
    import torch

    for layer in model.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.rand(2, 3, side, side))
    return model.eval()


def make_unet():
    import torch
    from torch import nn

    def block(inputs, outputs):
        return [nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()]

    class Level(nn.Module):
        def __init__(self, width, depth):
            super().__init__()
            self.inner = nn.Sequential(
                nn.MaxPool2d(2),
                *block(width, 2 * width),
                Level(2 * width, depth - 1) if depth else nn.Identity(),
                nn.ConvTranspose2d(2 * width, width, 2, stride=2),
            )
            self.merge = nn.Sequential(*block(2 * width, width), *block(width, width))

        def forward(self, x):
            return self.merge(torch.cat([x, self.inner(x)], 1))

    return nn.Sequential(*block(3, 16), Level(16, 3), nn.Conv2d(16, 2, 1))


def export_ultralytics(name, path, side=640):
    os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
    from ultralytics import YOLO

    yolo = YOLO(f"{name}.yaml")
    calibrate(yolo.model, side)
    Path(yolo.export(format="onnx", imgsz=side)).rename(path.name)


def export(name, path):
    import timm
    import torch
    import torchvision

    torch.manual_seed(1)
    if name in ULTRALYTICS:
        export_ultralytics(name, path)
        return
    if name.removesuffix(transformer_exports.NEWER_EXPORTER) in transformer_exports.NAMES:
        transformer_exports.export(name, path)
        return
    if name in PRETRAINED:
        model = timm.create_model(name, pretrained=True).eval()
    else:
        model = calibrate(
            make_unet() if name == "unet" else torchvision.models.get_model(name), 224
        )
    torch.onnx.export(model, (torch.rand(1, 3, 224, 224),), path, opset_version=17, dynamo=False)


def make_input(port):
    shape = [n if isinstance(n, int) else 320 if i else 1 for i, n in enumerate(port.shape)]
    if "int64" in port.type:
        return np.full(shape, 320)
    values = np.random.default_rng(1).random(shape, dtype=np.float32)
    return values.astype(np.float16) if "float16" in port.type else values


def compare(dnntool, path, backends):
    """Each backend's error, and what it may be."""
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    inputs = {port.name: make_input(port) for port in session.get_inputs()}
    expected = session.run(None, inputs)
    nodes = onnx.load(path, load_external_data=False).graph.node
    ranks = any(node.op_type == "TopK" for node in nodes)
    measure = error_as_sets if ranks else largest_error
    return [
        (
            error_of(dnntool, path, inputs.values(), expected, backend, measure),
            FP16_TOLERANCE if "fp16" in backend else SET_TOLERANCE if ranks else TOLERANCE,
        )
        for backend in backends
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help=".onnx files, or names to export; default: all")
    parser.add_argument("--dnntool", type=Path, default=Path("build/apps/dnntool/dnntool"))
    parser.add_argument("--folder", type=Path, default=Path("build/exports"), help="for exports")
    parser.add_argument("--backends", default="cpu,opencl", help="also opencl:fp16")
    arguments = parser.parse_args()
    dnntool, folder = arguments.dnntool.resolve(), arguments.folder.resolve()
    backends = arguments.backends.split(",")
    everything = [*ULTRALYTICS, *TORCHVISION, "unet", *PRETRAINED, *transformer_exports.NAMES]
    names = arguments.models or everything
    paths = [Path(n).resolve() if n.endswith(".onnx") else folder / f"{n}.onnx" for n in names]
    folder.mkdir(parents=True, exist_ok=True)
    os.chdir(folder)  # Ultralytics writes into the current folder

    print(f"{'model':36}" + "".join(f"{backend:>12}" for backend in backends))
    agreed = True
    for name, path in zip(names, paths, strict=True):
        if not name.endswith(".onnx") and not path.exists():
            export(name, path)
        errors = compare(dnntool, path, backends)
        print(f"{path.stem:36}" + "".join(f"{error:12.1e}" for error, _ in errors), flush=True)
        agreed &= all(error <= tolerance for error, tolerance in errors)
    return 0 if agreed else 1


if __name__ == "__main__":
    sys.exit(main())
