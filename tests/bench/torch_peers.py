#!/usr/bin/env python3
"""Times dnntool's OpenCL backend beside the fastest of three PyTorch engines, in one run.

The engines are a frozen trace, cuDNN's fused operators and torch.compile, all channels-last under
CUDA graphs, with TF32 off. Times are medians of the wall clock from the first launch to the end of
the wait, with the input already on the device. A batch is timed both as a model that was exported
for it and with `dnntool bench --batch`, which is what many streams get. Our outputs are held
against PyTorch's in fp32. Each case has a process: they compile at once, and are timed in turn.

Needs torch with CUDA, timm and onnx. With DNNINFER_PORTABLE=1 it times the portable kernels.

    python3 tests/bench/torch_peers.py [--precision fp32] [--chart FILE] [NAME:BATCH...]

Exits with 1 if an output is out of tolerance.
"""

import argparse
import json
import multiprocessing
import statistics
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing.managers import SyncManager
from pathlib import Path

import torch
import torch._inductor.config
from chart import write_chart
from timing import TOLERANCES, add_dnntool_options, dnntool, median_ms, our_outputs, worst_error
from torch import nn
from torch_networks import make_network, pictures

CASES = [
    *("mobilenetv2_100:1", "yolo-n:1", "resnet50:1", "yolo-s:1", "mobilenetv3_large_100:1"),
    *("efficientnet_b0:1", "convnext_tiny:1", "vit_small_patch16_224:1"),
    *("swin_tiny_patch4_window7_224:1", "mobilenetv2_100:32", "resnet50:16", "yolo-s:16"),
    *("convnext_tiny:16", "vit_base_patch16_224:8"),
]
RUNS_BEFORE_CAPTURE = 4  # in which the engines choose their kernels
RUNS = 200
THREADS = 2  # of each case, for the reference outputs


class Turn:
    """Lets the cases compile side by side, and then gives each the machine alone."""

    def __init__(self, manager: SyncManager, n_cases: int) -> None:
        self.barrier, self.lock, self.is_taken = manager.Barrier(n_cases), manager.Lock(), False

    def take(self) -> None:
        if not self.is_taken:
            self.barrier.wait()
            self.is_taken = self.lock.acquire()

    def end(self) -> None:
        self.take()
        self.lock.release()


def compiled(network: nn.Module, turn: Turn) -> Callable:
    """Inductor and cuDNN time their kernels in the first run, which must wait for the turn."""

    def backend(graph: torch.fx.GraphModule, inputs: list[torch.Tensor]) -> Callable:
        engine = torch._dynamo.lookup_backend("inductor")(graph, inputs)
        torch.cuda.synchronize()
        turn.take()
        return engine

    return torch.compile(network, backend=backend, fullgraph=True)


def time_engine(engine: Callable, x: torch.Tensor) -> float:
    for _ in range(RUNS_BEFORE_CAPTURE):
        engine(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        engine(x)
    return median_ms(lambda: (graph.replay(), torch.cuda.synchronize()))


def time_peers(network: nn.Module, x: torch.Tensor, precision: str, turn: Turn) -> dict[str, float]:
    torch._inductor.config.freezing = torch.backends.cudnn.benchmark = True
    torch._inductor.config.compile_threads = 1
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    kind = torch.float16 if precision == "fp16" else torch.float32
    network = network.to("cuda", kind, memory_format=torch.channels_last)
    x = x.to("cuda", kind, memory_format=torch.channels_last)

    def trace() -> Callable:
        return torch.jit.trace(network, x, check_trace=False)

    engines: dict[str, Callable] = {
        "compiled": lambda: compiled(network, turn),
        "frozen": lambda: torch.jit.freeze(trace()),
        "cudnn-fused": lambda: torch.jit.optimize_for_inference(trace()),
    }
    times = {}
    for name, build in engines.items():
        try:
            times[name] = time_engine(build(), x)
        except (AttributeError, RuntimeError) as error:  # the newest PyTorch cannot trace
            print(f"{name} is left out: {str(error)[:200]}", file=sys.stderr)
        turn.take()
    return times


def export(network: nn.Module, x: torch.Tensor, folder: str) -> Path:
    path = Path(folder, f"batch-{len(x)}.onnx")
    torch.onnx.export(network, x, path, dynamo=False, opset_version=17)
    return path


def measure(options: argparse.Namespace, case: str, folder: str, turn: Turn) -> tuple[float, float]:
    """Prints the case's figures, and returns our speed over the best peer's and our error."""
    name, batch = case.split(":")
    x = pictures(name, int(batch))
    network = make_network(name, x)
    flags = ["--backend=opencl", f"--device={options.device}", f"--precision={options.precision}"]

    def bench(*arguments: str | Path) -> dict:
        return json.loads(dnntool(options, "bench", *arguments, "--json", f"--runs={RUNS}", *flags))

    model = export(network, x, folder)
    error = worst_error(our_outputs(options, model, x.numpy(), *flags), [network(x).numpy()])
    in_slots = (export(network, x[:1], folder), f"--batch={batch}") if len(x) > 1 else None
    if in_slots:
        bench(*in_slots)  # for its programs to be built now
    peers = time_peers(network, x, options.precision, turn)
    ours = bench(model, "--layers")
    line = f"{case:31} ours {ours['median_ms']:6.3f} ms, {ours['launches']:3} launches"
    if in_slots:
        line += f", with --batch {bench(*in_slots)['median_ms']:6.3f} ms"
    speedup = min(peers.values()) / ours["median_ms"]
    line += "".join(f"; {engine} {taken:6.3f}" for engine, taken in peers.items())
    print(f"{line}; speed-up {speedup:.2f}, error {error:.1e}, on {ours['device']}", flush=True)
    return speedup, error


def run_case(options: argparse.Namespace, turn: Turn, case: str) -> tuple[float, float]:
    """In a process of its own."""
    torch.set_num_threads(THREADS)
    try:
        with tempfile.TemporaryDirectory() as folder, torch.no_grad():
            return measure(options, case, folder, turn)
    finally:
        turn.end()


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_dnntool_options(parser)
    parser.add_argument("--precision", choices=TOLERANCES, default="fp16")
    parser.add_argument("--chart", type=Path, help="an SVG file for the speed-ups")
    parser.add_argument("cases", nargs="*", default=CASES, help="timm's names, yolo-n or yolo-s")
    options = parser.parse_args()
    context, count = multiprocessing.get_context("spawn"), len(options.cases)
    with context.Manager() as manager, ProcessPoolExecutor(count, context) as pool:
        found = pool.map(partial(run_case, options, Turn(manager, count)), options.cases)
        results = dict(zip(options.cases, found, strict=True))
    print(f"Geometric mean: {statistics.geometric_mean(s for s, _ in results.values()):.2f}")
    if options.chart:
        speedups = {case: {options.precision: speedup} for case, (speedup, _) in results.items()}
        write_chart(options.chart, "Our speed over PyTorch's fastest engine", speedups)
    return int(not all(error <= TOLERANCES[options.precision] for _, error in results.values()))


if __name__ == "__main__":
    sys.exit(main())
