"""Runs a model through dnntool and measures how far its outputs are from another runtime's."""

import subprocess
import tempfile

import numpy as np

TOLERANCE = 2e-4
SET_TOLERANCE = 1e-2
FP16_TOLERANCE = 2e-2


def relative_error(found, expected):
    if found.shape != expected.shape:
        return np.inf
    difference = np.linalg.norm(found.astype(float) - expected)
    return difference / np.linalg.norm(expected) if difference else 0.0


def error_as_sets(found, expected):
    """For outputs with a row for each of the best few, whose order a near tie can change."""
    if [output.shape for output in found] != [output.shape for output in expected]:
        return np.inf
    rows = expected[0].shape[1]
    scales = [np.sqrt(np.mean(np.square(output, dtype=float))) or 1 for output in expected]
    ours, theirs = (
        np.hstack([x.reshape(rows, -1) / scale for x, scale in zip(side, scales, strict=True)])
        for side in (found, expected)
    )
    nearest = [np.linalg.norm(ours - row, axis=1).min() for row in theirs]
    return np.linalg.norm(nearest) / np.linalg.norm(theirs)


def largest_error(found, expected):
    errors = [relative_error(*pair) for pair in zip(found, expected, strict=True)]
    return np.max(np.nan_to_num(errors, nan=np.inf))


def error_of(dnntool, model, inputs, expected, backend="cpu", measure=largest_error):
    """NaN if dnntool refuses the model. The backend may have a precision, as in opencl:fp16."""
    backend, _, precision = backend.partition(":")
    with tempfile.TemporaryDirectory() as folder:
        command = [dnntool, "run", model, "--backend", backend, "--precision", precision or "fp32"]
        for i, values in enumerate(inputs):
            np.save(f"{folder}/input{i}.npy", values)
            command += ["--input", f"{folder}/input{i}.npy"]
        status = subprocess.run([*command, "--output-dir", folder], check=False).returncode
        if status:
            return np.nan if status == 1 else np.inf
        found = [np.load(f"{folder}/{i}.npy") for i in range(len(expected))]
    return measure(found, expected)
