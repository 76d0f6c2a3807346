#!/usr/bin/env python3
"""What the race check costs on gfx950, as far as that can be told without the GPU.

    ratios.py run [KERNEL...]   wave-instructions on the simulator, registers and compile time
    ratios.py sites             compile time of generated modules with many access sites
    ratios.py rocprim           wave-instructions of rocPRIM's device algorithms

It needs `scripts/setup all races_bench`.
"""

import os
import re
import resource
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parents[1] / "build"
PLUGIN = f"-fpass-plugin={BUILD}/lib/libldsrace.so"


def compile_seconds(source: Path, output: Path, *flags: str) -> float:
    """CPU time, which other work on the machine disturbs least."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    hipcc = [f"{BUILD}/bin/hipcc", "--offload-arch=gfx950", "-O3", "-g"]
    subprocess.run([*hipcc, *flags, str(source), "-o", str(output)], check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def wave_instructions(*command: str | Path, options: str = "") -> int:
    run = ["env", f"LDSRACE_OPTIONS={options}", f"{BUILD}/bin/ldsrace", "run", "--device", "sim"]
    done = subprocess.run([*run, "--stats", "--", *command], capture_output=True, text=True)
    if done.returncode not in (0, 4):
        sys.exit(done.stderr)
    return int(re.findall(r"^wave-instructions: (\d+)", done.stderr, re.M)[0])


def registers(code: Path, kernel: str) -> str:
    """VGPRs, spilled VGPRs, and the waves per SIMD that those VGPRs allow."""
    notes = subprocess.check_output(["llvm-readelf-22", "--notes", code], text=True)
    pattern = rf"\.symbol: +{kernel}\.kd.*?\.vgpr_count: +(\d+).*?\.vgpr_spill_count: +(\d+)"
    used, spilled = map(int, re.findall(pattern, notes, re.S)[0])
    return f"{used} / {spilled} / {min(8, 512 // (-(-used // 8) * 8))}"


def run_kernels(names: list[str], scratch: Path) -> None:
    print("| Kernel | Checked | No proofs | Native registers | Instrumented | Compile time |")
    ratios = []
    native, checked = scratch / "native", scratch / "checked"
    for name in names or sorted(path.stem for path in HERE.glob("kernels/*.hip")):
        source, device_only = HERE / f"kernels/{name}.hip", ("--genco", "--no-gpu-bundle-output")
        plain = compile_seconds(source, native, *device_only)
        compiling = compile_seconds(source, checked, *device_only, PLUGIN) / plain
        bench = BUILD / "bin/races_bench"
        base = wave_instructions(bench, name, native, "small")
        proven = wave_instructions(bench, name, checked, "small") / base
        unproven = wave_instructions(bench, name, checked, "small", options="proofs=0") / base
        ratios.append((proven, unproven, compiling))
        print(
            f"| {name} | {proven:.2f}× | {unproven:.0f}× | {registers(native, name)} "
            f"| {registers(checked, name)} | {compiling:.2f}× |",
            flush=True,
        )
    means = (statistics.geometric_mean(column) for column in zip(*ratios))
    print("| geometric mean | {:.2f}× | {:.0f}× | | | {:.2f}× |".format(*means))


def generated_module(sites: int) -> str:
    """Kernels of 100 sites each: rounds of a store, a barrier, four loads and a barrier."""
    lines = ["#include <hip/hip_runtime.h>"]
    for kernel in range(sites // 100):
        lines.append(f"__global__ void k{kernel}(float* out) {{")
        lines.append("__shared__ float s[1024]; unsigned t = threadIdx.x; float v = out[t];")
        for step in range(20):
            lines.append(f"s[t + {step}] = v; __syncthreads();")
            lines += (f"v = v * 3 + s[(t ^ {kernel % 200 + i}) + {step * i}];" for i in range(1, 5))
            lines.append("__syncthreads();")
        lines.append("out[t] = v; }")
    return "\n".join(lines)


def many_sites(scratch: Path) -> None:
    print("| Sites | Plain, s | With the plugin, s | Ratio |")
    source = scratch / "sites.hip"
    for sites in (17_500, 35_000, 70_000):
        source.write_text(generated_module(sites))
        plain = compile_seconds(source, scratch / "plain", "--genco")
        checked = compile_seconds(source, scratch / "checked", "--genco", PLUGIN)
        print(f"| {sites:,} | {plain:.1f} | {checked:.1f} | {checked / plain:.2f}× |", flush=True)


def rocprim(scratch: Path) -> None:
    native, checked = scratch / "native", scratch / "checked"
    compile_seconds(HERE / "rocprim.hip", native)
    compile_seconds(HERE / "rocprim.hip", checked, PLUGIN)
    # On several host threads, the time that a workgroup spins on its predecessor varies.
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    for algorithm in ("sort", "scan", "select"):
        ratio = wave_instructions(checked, algorithm) / wave_instructions(native, algorithm)
        print(f"| {algorithm} | {ratio:.1f}× |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        match sys.argv[1:]:
            case ["run", *chosen]:
                run_kernels(chosen, Path(folder))
            case ["sites"]:
                many_sites(Path(folder))
            case ["rocprim"]:
                rocprim(Path(folder))
            case _:
                sys.exit(__doc__)
