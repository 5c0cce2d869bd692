#!/usr/bin/env python3
"""Times dnntool's OpenCL backend beside the fastest of three PyTorch engines, in one run.

The engines are a frozen trace, cuDNN's fused operators and torch.compile, all channels-last under
CUDA graphs, with TF32 off. Times are medians of the wall clock from the first launch to the end of
the wait, with the input already on the device. A batch is timed both as a model that was exported
for it and with `dnntool bench --batch`, which is what many streams get. Our outputs are held
against PyTorch's in fp32.

Needs torch with CUDA, timm and onnx. With DNNINFER_PORTABLE=1 it times the portable kernels.

    python3 tests/bench/torch_peers.py [--precision fp32] [--chart FILE] [NAME:BATCH...]

Exits with 1 if an output is out of tolerance.
"""

import argparse
import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import torch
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
ENGINES: dict[str, Callable] = {
    "frozen": lambda network, x: torch.jit.freeze(torch.jit.trace(network, x)),
    "cudnn-fused": lambda network, x: torch.jit.optimize_for_inference(torch.jit.trace(network, x)),
    "compiled": lambda network, _: torch.compile(network, options={"freezing": True}),
}
RUNS_BEFORE_CAPTURE = 4  # in which the engines choose their kernels
RUNS = 200


def time_engine(engine: Callable, x: torch.Tensor) -> float:
    for _ in range(RUNS_BEFORE_CAPTURE):
        engine(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        engine(x)
    return median_ms(lambda: (graph.replay(), torch.cuda.synchronize()))


def time_peers(network: nn.Module, x: torch.Tensor, precision: str) -> dict[str, float]:
    kind = torch.float16 if precision == "fp16" else torch.float32
    network = network.to("cuda", kind, memory_format=torch.channels_last)
    x = x.to("cuda", kind, memory_format=torch.channels_last)
    torch.compiler.reset()
    times = {}
    for name, build in ENGINES.items():
        try:
            times[name] = time_engine(build(network, x), x)
        except RuntimeError as error:
            print(f"{name} is left out: {str(error)[:200]}", file=sys.stderr)
    return times


def export(network: nn.Module, x: torch.Tensor, folder: str) -> Path:
    path = Path(folder, f"batch-{len(x)}.onnx")
    torch.onnx.export(network, x, path, dynamo=False, opset_version=17)
    return path


def measure(options: argparse.Namespace, case: str, folder: str) -> tuple[float, float]:
    """Prints the case's figures, and returns our speed over the best peer's and our error."""
    name, batch = case.split(":")
    x = pictures(name, int(batch))
    network = make_network(name, x)
    flags = ["--backend=opencl", f"--device={options.device}", f"--precision={options.precision}"]

    def bench(model: Path, *more: str) -> dict:
        return json.loads(
            dnntool(options, "bench", model, "--json", f"--runs={RUNS}", *flags, *more)
        )

    model = export(network, x, folder)
    error = worst_error(our_outputs(options, model, x.numpy(), *flags), [network(x).numpy()])
    ours = bench(model, "--layers")
    line = f"{case:31} ours {ours['median_ms']:6.3f} ms, {ours['launches']:3} launches"
    if len(x) > 1:
        slots = bench(export(network, x[:1], folder), f"--batch={batch}")
        line += f", with --batch {slots['median_ms']:6.3f} ms"
    peers = time_peers(network, x, options.precision)
    speedup = min(peers.values()) / ours["median_ms"]
    line += "".join(f"; {engine} {taken:6.3f}" for engine, taken in peers.items())
    print(f"{line}; speed-up {speedup:.2f}, error {error:.1e}, on {ours['device']}", flush=True)
    return speedup, error


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add_dnntool_options(parser)
    parser.add_argument("--precision", choices=TOLERANCES, default="fp16")
    parser.add_argument("--chart", type=Path, help="an SVG file for the speed-ups")
    parser.add_argument("cases", nargs="*", default=CASES, help="timm's names, yolo-n or yolo-s")
    options = parser.parse_args()
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
    with tempfile.TemporaryDirectory() as folder, torch.no_grad():
        results = {case: measure(options, case, folder) for case in options.cases}
    print(f"Geometric mean: {statistics.geometric_mean(s for s, _ in results.values()):.2f}")
    if options.chart:
        speedups = {case: {options.precision: speedup} for case, (speedup, _) in results.items()}
        write_chart(options.chart, "Our speed over PyTorch's fastest engine", speedups)
    return int(not all(error <= TOLERANCES[options.precision] for _, error in results.values()))


if __name__ == "__main__":
    sys.exit(main())
