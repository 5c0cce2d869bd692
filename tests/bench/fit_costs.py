"""Fits the OpenCL cost model to a device, and prints the tables for gemm/cost-model.c.

    fit_costs.py [--dnntool PATH] [--device DEVICE] [MODEL...]

It tunes each model in both precisions, alone and in batches, with merged and with separate
launches, and with a cache of its own. Then it minimises the relative errors. Without models it
takes chains of random layers, so that no network that we report has a say. It needs NumPy and onnx.
"""

import argparse
import itertools
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from networks import CHAINS, write_network

SOURCE = Path(__file__).resolve().parents[2] / "src/backend/opencl/gemm"
TABLES = ("separate_costs", "merged_costs")
BATCHES = (1, 4, 16)
ROUNDS = 100
DAMPING = 0.1  # also holds a cost that the times say nothing about near its present value
OUTLIER = 0.2  # larger relative errors count less than their squares


def present_costs(table):
    """For each kind of kernel, in the order of DnnClKind, its name and the costs that it has."""
    text = re.search(table + r"\[\] = \{.*?\n\};", (SOURCE / "cost-model.c").read_text(), re.S)[0]
    return [
        (kind, {name: float(value) for name, value in re.findall(r"\.(\w+) = ([\d.e-]+)", row)})
        for kind, row in re.findall(r"\[(DNN_CL_\w+)\] = \{(.*?)\}", text, re.S)
    ]


def measure(arguments, models, cache):
    """A dictionary of terms and times for each layer in each variant."""
    samples = []
    modes = ({}, {"DNNINFER_SEPARATE_LAUNCHES": "1"})
    for model, precision, batch, mode in itertools.product(
        models, ("fp32", "fp16"), BATCHES, modes
    ):
        environment = os.environ | mode | {"XDG_CACHE_HOME": cache, "G_MESSAGES_DEBUG": "dnnengine"}
        command = [arguments.dnntool, "tune", model, f"--precision={precision}", f"--batch={batch}"]
        command += ["--backend", "opencl", "--device", arguments.device]
        log = subprocess.check_output(command, env=environment, stderr=subprocess.STDOUT)
        for line in re.findall(r"timed \S+: (node=.*)", log.decode()):
            samples.append({k: float(v) for k, v in re.findall(r"(\w+)=(\S+)", line)})
    return samples


def estimate(t, costs):
    """The same as microseconds_of() in cost-model.c."""

    def cost(name):
        return costs.get(name, 0)

    warp = cost("load_ns") * t["loads"] + cost("multiply_ns") * t["multiplies"]
    warp += cost("output_ns") * t["outputs"] + cost("filter_tap_ns") * t["filter_taps"]
    chain = cost("step_wait_ns") * t["steps"] + cost("window_wait_ns") * t["windowed_steps"]
    chain += cost("serial_factor") * warp + cost("task_ns")
    nanoseconds = np.hypot(t["warps"] * warp, t["rounds"] * chain)
    nanoseconds += cost("helper_load_ns") * t["helper_loads"]
    launches = cost("launch_us") + cost("helper_launch_us") * t["helpers"]
    return launches * t["launch_factor"] + nanoseconds / 1000 * t["clock_factor"]


def fit(terms, start):
    """Gauss-Newton on the logarithms of the costs, which keeps them positive."""
    origin = np.log(list(start.values()))

    def errors(x):
        found = estimate(terms, dict(zip(start, np.exp(x), strict=True)))
        error = np.log(found / terms["measured"])
        return np.concatenate(
            [error / (1 + (error / OUTLIER) ** 2) ** 0.25, DAMPING * (x - origin)]
        )

    x = origin
    for _ in range(ROUNDS):
        slopes = np.stack([(errors(x + step) - errors(x)) / 1e-5 for step in np.eye(len(x)) * 1e-5])
        x = x - np.clip(np.linalg.lstsq(slopes.T, errors(x), rcond=None)[0], -0.2, 0.2) / 2
    return dict(zip(start, np.exp(x), strict=True))


def typical_error(terms, costs):
    return np.median(np.abs(np.log(estimate(terms, costs) / terms["measured"])))


def print_row(kind, present, samples):
    if not samples:
        print(f"/* No layer ran as {kind}. */")
        return
    terms = {name: np.array([sample[name] for sample in samples]) for name in samples[0]}
    if not np.allclose(estimate(terms, present), terms["estimated"], rtol=1e-3):
        raise SystemExit("estimate() no longer agrees with cost-model.c")
    fitted = fit(terms, present)
    before, after = typical_error(terms, present), typical_error(terms, fitted)
    print(f"/* {len(samples)} times; off by {before:.0%} before, and by {after:.0%} now. */")
    print(f"[{kind}] = {{{', '.join(f'.{name} = {v:.3g}' for name, v in fitted.items())}}},")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dnntool", default="build/apps/dnntool/dnntool")
    parser.add_argument("--device", default="")
    parser.add_argument("models", nargs="*")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        models = arguments.models or [write_network(name, Path(folder)) for name in CHAINS]
        samples = measure(arguments, models, folder)
    for merges, table in enumerate(TABLES):
        print(table)
        for number, (kind, present) in enumerate(present_costs(table)):
            own = [s for s in samples if s["merges"] == merges and s["kind"] == number]
            print_row(kind, present, own)


if __name__ == "__main__":
    main()
