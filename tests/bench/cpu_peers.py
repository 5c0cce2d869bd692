#!/usr/bin/env python3
"""Times dnntool's CPU backend beside other engines: same model, same threads.

The engines take turns, round after round, so that a noisy machine slows them alike. Only the
ratios of one run mean anything. A peer counts only if its outputs agree with ours.

    --precision fp32   float networks, with the peers held to fp32
    --precision bf16   the same, with the peers at their defaults
    --precision int8   quantised networks

    python3 -m venv peers
    peers/bin/pip install numpy onnx openvino onnxruntime ai-edge-litert ncnn opencv-python-headless
    peers/bin/pip install torch torchvision timm transformers ultralytics  # to export networks
    peers/bin/pip install --no-deps pnnx
    DNNINFER_TEST_DATA=... peers/bin/python tests/bench/cpu_peers.py \\
        --networks palm landmark --peers openvino

Exits with 1 if a network could not be compared with any peer.
"""

import argparse
import importlib.metadata
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from chart import write_chart
from cpu_engines import PEERS, Job, Run
from cpu_networks import FLOAT, NETWORKS, QUANTISED, model_path

# Of an output's largest value. Integer engines round differently in every layer.
TOLERANCES = {"fp32": 2e-4, "bf16": 0.1, "int8": 0.5}
WARM_UP_SECONDS = 0.25  # as in dnntool bench
TURN_SECONDS = 0.5
LEAST_RUNS = 3
SETTLE_SECONDS = 0.3  # lets the last engine's threads stop spinning


class Dnntool:
    def __init__(self, build: Path) -> None:
        self.build = build

    def call(self, *arguments: object) -> str:
        command = [self.build / "apps/dnntool/dnntool", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode:
            raise RuntimeError(done.stderr.strip())
        return done.stdout

    def on_cpu(self, command: str, job: Job, *arguments: object) -> str:
        options = ["--backend=cpu", f"--threads={job.threads}", f"--precision={job.precision}"]
        return self.call(command, job.model, *options, *arguments)

    def outputs(self, job: Job) -> list[np.ndarray]:
        np.save(job.folder / "input.npy", job.image)
        self.on_cpu("run", job, "--input", job.folder / "input.npy", "--output-dir", job.folder)
        return [np.load(path) for path in sorted(job.folder.glob("[0-9]*.npy"))]

    def bench(self, job: Job, runs: int) -> dict:
        return json.loads(self.on_cpu("bench", job, "--json", "--runs", runs))

    def multiply_adds(self, job: Job) -> int:
        return int(re.findall(r"Multiply-adds:.*\((\d+)\)", self.call("inspect", job.model))[0])

    def peak(self, device: str) -> float:
        """One core's multiply-adds a second, at the level that the device's name starts with."""
        level = device.split(",")[0]
        return float(subprocess.check_output(self.build / f"tests/bench/fma-peak-{level}"))


def difference(ours: np.ndarray, theirs: np.ndarray) -> float:
    if ours.size != theirs.size or not np.isfinite(ours).all() or not np.isfinite(theirs).all():
        return np.inf
    ours, theirs = ours.astype(float), theirs.astype(float)
    return float(np.abs(ours.ravel() - theirs.ravel()).max() / (np.abs(theirs).max() or 1))


def worst_difference(ours: list[np.ndarray], theirs: list[np.ndarray]) -> float:
    """Engines order their outputs differently, so each of ours meets its nearest."""
    if len(ours) != len(theirs):
        return np.inf
    return max(min(difference(one, other) for other in theirs) for one in ours)


def time_peer(run: Run, runs: int) -> float:
    end = time.perf_counter() + WARM_UP_SECONDS
    while time.perf_counter() < end:
        run()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1e3


def agreeing_peers(job: Job, names: list[str], ours: list[np.ndarray]) -> dict[str, Run]:
    runs = {}
    for name in names:
        if job.model.suffix not in PEERS[name].formats:
            continue
        try:
            run = PEERS[name].load(job)
            error = worst_difference(ours, run())
        except Exception as failure:  # each engine has exceptions of its own
            print(f"  {name:12} cannot run it: {' '.join(str(failure).split())[:160]}")
            continue
        agrees = error <= TOLERANCES[job.precision]
        print(f"  {name:12} outputs differ by {error:.1e}{'' if agrees else ': left out'}")
        if agrees:
            runs[name] = run
    return runs


def interleave(timers: dict[str, Callable[[], float]], rounds: int) -> dict[str, list[float]]:
    names = list(timers)
    times: dict[str, list[float]] = {name: [] for name in names}
    for turn in range(rounds):
        first = turn % len(names)
        for name in names[first:] + names[:first]:
            time.sleep(SETTLE_SECONDS)
            times[name].append(timers[name]())
    return times


def compare(tool: Dnntool, job: Job, options: argparse.Namespace) -> float | None:
    """Returns how many times faster we are than the fastest peer; 1 if only checking."""
    peers = agreeing_peers(job, options.peers, tool.outputs(job))
    if not peers:
        return None
    if options.check_only:
        return 1
    trial = tool.bench(job, 1)
    runs = max(LEAST_RUNS, round(TURN_SECONDS * 1e3 / trial["median_ms"]))
    timers = {name: partial(time_peer, run, runs) for name, run in peers.items()}
    times = interleave(
        {"ours": lambda: tool.bench(job, runs)["median_ms"]} | timers, options.rounds
    )

    ours = times.pop("ours")
    rate = tool.multiply_adds(job) / statistics.median(ours) * 1e3
    share = rate / tool.peak(trial["device"]) / job.threads
    print(
        f"  {'dnntool':12} {statistics.median(ours):9.3f} ms  {share:.0%} of the FMA peak", end=""
    )
    print(f" by direct multiply-adds ({trial['device']}, {trial['precision']})")
    speedups = []
    for name, theirs in times.items():
        ratios = np.divide(theirs, ours)
        speedups.append(float(np.median(ratios)))
        print(f"  {name:12} {statistics.median(theirs):9.3f} ms  {speedups[-1]:.2f} times", end="")
        print(f" ours ({ratios.min():.2f} to {ratios.max():.2f} over the rounds)")
    return min(speedups)


def compare_network(name: str, options: argparse.Namespace) -> dict[int, float]:
    """The speed-up over the fastest peer, for each number of threads that gave one."""
    image = NETWORKS[name].picture()
    speedups = {}
    with tempfile.TemporaryDirectory() as folder:
        try:
            model = model_path(name, options.build / "cpu-networks")
            for threads in options.threads:
                print(f"{name}, threads: {threads}", flush=True)
                job = Job(model, image, threads, options.precision, Path(folder))
                if speedup := compare(Dnntool(options.build), job, options):
                    speedups[threads] = speedup
        except RuntimeError as failure:
            print(f"  {name} was not compared: {failure}")
    return speedups


def print_summary(results: dict[str, dict[int, float]], thread_counts: list[int]) -> None:
    print("\nThe fastest peer's time over ours; above 1, we are faster.")
    for threads in thread_counts:
        found = {name: row[threads] for name, row in results.items() if threads in row}
        if found:
            cells = ", ".join(f"{name} {speedup:.2f}" for name, speedup in found.items())
            mean = statistics.geometric_mean(found.values())
            print(f"threads: {threads}: {cells}; geometric mean of {len(found)}: {mean:.2f}")


def version_of(peer: str) -> str:
    try:
        return importlib.metadata.version(PEERS[peer].package)
    except importlib.metadata.PackageNotFoundError:
        return "not installed"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parents[2] / "build")
    parser.add_argument("--networks", nargs="+", choices=NETWORKS)
    parser.add_argument("--precision", choices=TOLERANCES, default="fp32")
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=list(PEERS))
    parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--avx2", action="store_true", help="cap us and OpenVINO, the only peer")
    parser.add_argument("--check-only", action="store_true", help="compare outputs; time nothing")
    parser.add_argument("--chart", type=Path, help="an SVG file for the speed-ups")
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.avx2:
        os.environ.update(DNNINFER_CPU="avx2", ONEDNN_MAX_CPU_ISA="AVX2")
        options.peers = ["openvino"]
    print(", ".join(f"{peer} {version_of(peer)}" for peer in options.peers))
    names = options.networks or (QUANTISED if options.precision == "int8" else FLOAT)
    results = {name: compare_network(name, options) for name in names}
    if not options.check_only:
        print_summary(results, options.threads)
    if options.chart:
        rows = {
            name: {f"{n} thread{'s' * (n > 1)}": speedup for n, speedup in row.items()}
            for name, row in results.items()
        }
        write_chart(options.chart, "Our speed over that of the fastest other CPU engine", rows)
    return int(any(len(row) < len(set(options.threads)) for row in results.values()))


if __name__ == "__main__":
    sys.exit(main())
