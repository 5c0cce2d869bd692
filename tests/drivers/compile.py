"""Compiles the default programs for GPUs that are not here, and reports how they fit the registers.

    compile.py BUILD OCLOC [MODEL...]

It fails if a program spills or does not compile. `.ci/drivers compile` installs what it needs.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "kernels/opencl"
AMD_LIBRARIES = next(Path("/usr/lib").glob("*/amdgcn/bitcode"), None)
INTEL = {"hd-505": "bxt", "uhd-620": "kbl", "iris-xe": "tgllp", "arc-a380": "acm-g11"}
AMD = {"rx-580": "gfx803", "vega-8": "gfx902", "rx-6600": "gfx1032"}


@dataclass
class Fit:
    width: int  # work-items that share an instruction
    spilled: int  # bytes
    registers: int | None = None


def run(command, **options):
    result = subprocess.run(command, capture_output=True, text=True, **options)
    if result.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{result.stdout}{result.stderr}")
    return result.stdout


def fit_intel(gpu, file, options):
    with tempfile.TemporaryDirectory() as folder:
        dumps = {"IGC_ShaderDumpEnable": "1", "IGC_DumpToCustomDir": folder}
        command = [sys.argv[2], "compile", "-file", KERNELS / file, "-device", INTEL[gpu]]
        run([*command, "-options", f"{options} -I{KERNELS}"], cwd=folder, env=os.environ | dumps)
        # A kernel that spills is compiled again, so its last listing counts.
        listings = {}
        for path in sorted(Path(folder).glob("*simd*.asm"), key=lambda p: p.stat().st_mtime_ns):
            text = path.read_text()
            spill = re.search(r"//\.spill size (\d+)", text)
            width = int(re.search(r"simd(\d+)", path.name)[1])
            listings[re.search(r"//\.kernel (\w+)", text)[1]] = Fit(
                width, int(spill[1]) if spill else 0
            )
        return max(listings.values(), key=lambda fit: fit.spilled)


def fit_amd(gpu, file, options):
    target = ["-target", "amdgcn-amd-amdhsa", f"-mcpu={AMD[gpu]}"]
    libraries = f"--rocm-device-lib-path={AMD_LIBRARIES}"
    text = run(
        [
            "clang-15",
            *target,
            libraries,
            "-O3",
            "-S",
            "-o-",
            f"-I{KERNELS}",
            *options.split(),
            KERNELS / file,
        ]
    )

    def most(field):
        return max(map(int, re.findall(rf"\.{field}:\s+(\d+)", text)))

    return Fit(most("wavefront_size"), most("private_segment_fixed_size"), most("vgpr_count"))


def report(gpu, pool):
    """Returns the number of programs that spill."""
    lister = Path(sys.argv[1], "tests/drivers/list-programs")
    programs = sorted(
        {tuple(line.split("\t")) for line in run([lister, gpu, *sys.argv[3:]]).splitlines()}
    )
    fit = fit_intel if gpu in INTEL else fit_amd
    by_variant = defaultdict(list)
    for program, found in zip(
        programs, pool.map(lambda p: fit(gpu, *p[1:]), programs), strict=True
    ):
        by_variant[program[0]].append(found)
        if found.spilled:
            print(f"{gpu}: {found.spilled} bytes spilled by {program[1]} {program[2]}")
    print(f"{gpu}: {len(programs)} programs")
    for variant, fits in by_variant.items():
        widths = "/".join(map(str, sorted({fit.width for fit in fits})))
        registers = max(fit.registers or 0 for fit in fits)
        print(
            f"  {variant:30} {len(fits):2} programs, SIMD {widths:8}"
            f"{f' {registers:3} registers,' if registers else ''}"
            f" {max(fit.spilled for fit in fits)} bytes spilled",
            flush=True,
        )
    return sum(fit.spilled > 0 for fits in by_variant.values() for fit in fits)


if __name__ == "__main__":
    gpus = os.environ.get("DNNINFER_TEST_GPUS", "").split() or [*INTEL, *AMD]
    with ThreadPoolExecutor(os.cpu_count()) as workers:
        n_spilling = sum(report(gpu, workers) for gpu in gpus)
    sys.exit(f"{n_spilling} programs spill" if n_spilling else 0)
