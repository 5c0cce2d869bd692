#!/usr/bin/env python3
"""Writes the node cases of the installed `onnx` package, for test-import-conformance to run.

Debian's test data is older than Attention and the other recent operators.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import onnx
from onnx.backend.test.case import node


def as_message(value):
    if isinstance(value, onnx.TensorProto):
        return value
    return onnx.numpy_helper.from_array(np.asarray(value))


def write(case, folder):
    inputs, outputs = case.data_sets[0]
    if any(value is None or isinstance(value, list | dict) for value in [*inputs, *outputs]):
        return
    data = folder / "test_data_set_0"
    data.mkdir(parents=True, exist_ok=True)
    onnx.save(case.model, folder / "model.onnx")
    for role, values in (("input", inputs), ("output", outputs)):
        for i, value in enumerate(values):
            (data / f"{role}_{i}.pb").write_bytes(as_message(value).SerializeToString())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    warnings.simplefilter("ignore")
    for case in node.collect_testcases(None):
        write(case, folder / "node" / case.name)


if __name__ == "__main__":
    main()
