#!/usr/bin/env python3
"""Holds quantised models in int8 against their own runtime, on real pictures.

    DNNINFER_TEST_DATA=... compare_quantized.py DNNTOOL [cpu|opencl]

The yardstick is how far that runtime's optimised kernels are from its reference ones. It also
quantises YOLOX-nano with its boxes decoded, so that pixels and scores share one scale, and counts
the rows that still have a score. Needs onnx, onnxruntime, ai-edge-litert and pillow.
"""

import os
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from ai_edge_litert.interpreter import Interpreter, OpResolverType
from comparison import error_of
from onnx import helper, numpy_helper
from onnxruntime import quantization
from PIL import Image

ZOO = Path(os.environ["DNNINFER_TEST_DATA"], "zoo")
PICTURES = ["cat_720p.jpg", "face.jpg", "parrot.jpg", "pets.jpg", "squat.bmp", "grace_hopper.bmp"]
YOLOX_SIDE, LEAST_SCORE = 416, 0.3


def pictures(side, channels_first):
    for name in PICTURES:
        pixels = np.asarray(Image.open(ZOO / "media" / name).convert("RGB").resize((side, side)))
        yield (pixels[..., ::-1].transpose(2, 0, 1).astype("f4") if channels_first else pixels)[
            None
        ]


def run_litert(model, image, optimised):
    kernels = OpResolverType.AUTO if optimised else OpResolverType.BUILTIN_REF
    runtime = Interpreter(str(model), experimental_op_resolver_type=kernels)
    runtime.allocate_tensors()
    runtime.set_tensor(runtime.get_input_details()[0]["index"], image)
    runtime.invoke()
    ports = runtime.get_output_details()
    return [runtime.get_tensor(port["index"]) for port in ports]


def run_onnxruntime(model, image, optimised):
    options, levels = onnxruntime.SessionOptions(), onnxruntime.GraphOptimizationLevel
    options.graph_optimization_level = (
        levels.ORT_ENABLE_ALL if optimised else levels.ORT_DISABLE_ALL
    )
    # Without VNNI, its fastest kernels saturate, which would flatter us.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
    return session.run(None, {session.get_inputs()[0].name: image})


def output_formats(model):
    """Each output's scale and zero point. The one that is not needed is None."""
    if model.suffix == ".tflite":
        return [(None, p["quantization"][1]) for p in Interpreter(str(model)).get_output_details()]
    graph = onnx.load(model).graph
    constants = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = {node.output[0]: node for node in graph.node}
    return [(constants[nodes[port.name].input[1]], None) for port in graph.output]


def distance(formats, found, expected):
    """Over all outputs together. We leave outputs unrounded, so they are rounded here."""

    def values(outputs):
        pairs = zip(outputs, formats, strict=True)
        parts = [
            np.rint(x / scale) * scale if scale else x - float(zero) for x, (scale, zero) in pairs
        ]
        return np.concatenate([part.ravel() for part in parts])

    return np.linalg.norm(values(found) - values(expected)) / np.linalg.norm(values(expected))


def compare(model, images, run, dnntool, backend):
    measure, rows = partial(distance, output_formats(model)), []
    for image in images:
        sides = reference, optimised = run(model, image, False), run(model, image, True)
        ours = [error_of(dnntool, model, [image], x, f"{backend}:int8", measure) for x in sides]
        rows.append([*ours, measure(optimised, reference)])
    print(
        "{:30} {:.3f} from the reference kernels, {:.3f} from the optimised ones; "
        "they differ by {:.3f}".format(model.name, *np.mean(rows, 0))
    )


def quantize(original, path, images):
    model = onnx.version_converter.convert_version(onnx.load(original), 13)
    feeds = ({model.graph.input[0].name: image} for image in images)

    class Reader(quantization.CalibrationDataReader):
        def get_next(self):
            return next(feeds, None)

    unsigned = quantization.QuantType.QUInt8
    quantization.quantize_static(model, path, Reader(), activation_type=unsigned, per_channel=True)
    return path


def with_pixels(path):
    """YOLOX with the centres of its boxes in pixels, as most exports of a YOLO have them."""
    model = onnx.load(ZOO / "models/yolox_nano.onnx")
    cells = [(x, y, s) for s in (8, 16, 32) for y, x in np.ndindex((YOLOX_SIDE // s,) * 2)]
    factors, offsets = np.ones((len(cells), 85), "f4"), np.zeros((len(cells), 85), "f4")
    offsets[:, :2], factors[:, :2] = np.array(cells)[:, :2], np.array(cells)[:, 2:]
    output = model.graph.output[0]
    model.graph.initializer.extend(
        [numpy_helper.from_array(factors, "f"), numpy_helper.from_array(offsets * factors, "o")]
    )
    model.graph.node.append(helper.make_node("Mul", [output.name, "f"], ["scaled"]))
    model.graph.node.append(helper.make_node("Add", ["scaled", "o"], ["table"]))
    output.name = "table"
    onnx.save(model, path)
    return path


def count_rows(outputs, _expected=None):
    table = outputs[0][0]
    return int((table[:, 4] * table[:, 5:].max(1) > LEAST_SCORE).sum())


def compare_tables(folder, plain, images, dnntool, backend):
    model = quantize(with_pixels(folder / "table.onnx"), folder / "table-qdq.onnx", images)
    for name, image in zip(PICTURES, images, strict=True):
        without = run_onnxruntime(plain, image, True)
        ours = error_of(dnntool, model, [image], without, f"{backend}:int8", count_rows)
        theirs = count_rows(run_onnxruntime(model, image, True))
        print(
            f"{name:18} rows with a score: {ours}; ONNX Runtime has "
            f"{theirs}, and {count_rows(without)} without the pixels"
        )


def main(dnntool, backend="cpu"):
    models = ZOO / "models"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        images = list(pictures(YOLOX_SIDE, True))
        yolox = quantize(models / "yolox_nano.onnx", folder / "yolox-qdq.onnx", images)
        for model, inputs, run in [
            (models / "mobilenet_v2_224_int8.tflite", pictures(224, False), run_litert),
            (models / "yunet_n_320_qdq.onnx", pictures(320, True), run_onnxruntime),
            (yolox, images, run_onnxruntime),
        ]:
            compare(model, inputs, run, dnntool, backend)
        compare_tables(folder, yolox, images, dnntool, backend)


if __name__ == "__main__":
    main(*sys.argv[1:])
