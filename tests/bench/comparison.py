"""Runs a model through dnntool and measures how far its outputs are from another runtime's."""

import subprocess
import tempfile

import numpy as np

TOLERANCE = 2e-4


def relative_error(found, expected):
    if found.shape != expected.shape:
        return np.inf
    difference = np.linalg.norm(found.astype(float) - expected)
    return difference / np.linalg.norm(expected) if difference else 0.0


def error_of(dnntool, model, inputs, expected, backend="cpu"):
    """The largest relative norm of an output's error; NaN if dnntool refuses the model."""
    with tempfile.TemporaryDirectory() as folder:
        command = [dnntool, "run", model, "--backend", backend, "--precision", "fp32"]
        for i, values in enumerate(inputs):
            np.save(f"{folder}/input{i}.npy", values)
            command += ["--input", f"{folder}/input{i}.npy"]
        status = subprocess.run([*command, "--output-dir", folder], check=False).returncode
        if status:
            return np.nan if status == 1 else np.inf
        found = [np.load(f"{folder}/{i}.npy") for i in range(len(expected))]
    errors = [relative_error(*pair) for pair in zip(found, expected, strict=True)]
    return np.max(np.nan_to_num(errors, nan=np.inf))
