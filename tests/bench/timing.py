"""What the comparisons on a GPU share: running dnntool, timing a peer and measuring errors."""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

TOLERANCES = {"fp32": 2e-4, "fp16": 1e-2}  # of the norm of each output
SECONDS = 0.4  # to warm up, and again to measure


def median_ms(run: Callable[[], object]) -> float:
    for _ in range(2):
        times = []
        end = time.perf_counter() + SECONDS
        while len(times) < 3 or time.perf_counter() < end:
            start = time.perf_counter()
            run()
            times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def worst_error(found: list[np.ndarray], expected: list[np.ndarray]) -> float:
    pairs = zip(found, expected, strict=True)
    return float(np.max([np.linalg.norm(a - b) / np.linalg.norm(b) for a, b in pairs]))


def dnntool(options: argparse.Namespace, *arguments: object, **variables: str) -> str:
    command = [*options.dnntool.split(), *map(str, arguments)]
    return subprocess.check_output(command, text=True, env=os.environ | variables)


def our_outputs(
    options: argparse.Namespace, model: Path, image: np.ndarray, *flags: str, **variables: str
) -> list[np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        np.save(source := Path(folder, "input.npy"), image)
        files = ["--input", source, "--output-dir", folder]
        dnntool(options, "run", model, *files, *flags, **variables)
        return [np.load(path) for path in sorted(Path(folder).glob("[0-9]*.npy"))]


def add_dnntool_options(parser: argparse.ArgumentParser) -> None:
    built = Path(__file__).resolve().parents[2] / "build/apps/dnntool/dnntool"
    parser.add_argument("--dnntool", default=str(built), help="the command that starts it")
    parser.add_argument("--device", default="NVIDIA")
