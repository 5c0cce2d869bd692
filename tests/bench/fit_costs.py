"""Fits the OpenCL cost model to a device, and prints the table for gemm/cost-model.c.

    fit_costs.py [--dnntool PATH] [--device DEVICE] MODEL...

It tunes each model in both precisions, with a cache of its own, and minimises the squares of the
relative errors. It needs NumPy. networks.py writes networks of several kinds to fit to.
"""

import argparse
import os
import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np

SOURCE = Path(__file__).resolve().parents[2] / "src/backend/opencl/gemm"
ROUNDS = 200
DAMPING = 0.05  # also holds a cost that the times say nothing about near its present value


def present_costs():
    """For each kind of kernel, in the order of DnnClKind, its name and the costs that it has."""
    rows = re.findall(r"\[(DNN_CL_\w+)\] = \{(.*?)\}", (SOURCE / "cost-model.c").read_text(), re.S)
    return [
        (kind, {name: float(value) for name, value in re.findall(r"\.(\w+) = ([\d.]+)", row)})
        for kind, row in rows
    ]


def measure(arguments):
    """A dictionary of terms and times for each layer in each variant."""
    samples = []
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"XDG_CACHE_HOME": cache, "G_MESSAGES_DEBUG": "dnnengine"}
        for model in arguments.models:
            for precision in ("fp32", "fp16"):
                command = [arguments.dnntool, "tune", model, "--precision", precision]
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
    chain += cost("serial_factor") * warp
    nanoseconds = np.hypot(t["warps"] * warp, chain) + cost("helper_load_ns") * t["helper_loads"]
    launches = cost("launch_us") + cost("helper_launch_us") * t["helpers"]
    return launches * t["launch_factor"] + nanoseconds / 1000 * t["clock_factor"]


def fit(terms, start):
    """Gauss-Newton on the logarithms of the costs, which keeps them positive."""
    origin = np.log(list(start.values()))

    def errors(x):
        found = estimate(terms, dict(zip(start, np.exp(x), strict=True)))
        return np.concatenate([np.log(found / terms["measured"]), DAMPING * (x - origin)])

    x = origin
    for _ in range(ROUNDS):
        slopes = np.stack([(errors(x + step) - errors(x)) / 1e-5 for step in np.eye(len(x)) * 1e-5])
        x = x - np.clip(np.linalg.lstsq(slopes.T, errors(x), rcond=None)[0], -0.2, 0.2) / 2
    return dict(zip(start, np.exp(x), strict=True))


def typical_error(terms, costs):
    return np.sqrt(np.mean(np.log(estimate(terms, costs) / terms["measured"]) ** 2))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--dnntool", default="build/apps/dnntool/dnntool")
    parser.add_argument("--device", default="")
    parser.add_argument("models", nargs="+")
    samples = measure(parser.parse_args())
    for number, (kind, present) in enumerate(present_costs()):
        own = [sample for sample in samples if sample["kind"] == number]
        if not own:
            print(f"/* No layer ran as {kind}. */")
            continue
        terms = {name: np.array([sample[name] for sample in own]) for name in own[0]}
        if not np.allclose(estimate(terms, present), terms["estimated"], rtol=1e-3):
            raise SystemExit("estimate() no longer agrees with cost-model.c")
        fitted = fit(terms, present)
        before, after = typical_error(terms, present), typical_error(terms, fitted)
        print(f"/* {len(own)} times; off by {before:.0%} before, and by {after:.0%} now. */")
        print(f"[{kind}] = {{{', '.join(f'.{name} = {v:.3g}' for name, v in fitted.items())}}},")


if __name__ == "__main__":
    main()
