#!/usr/bin/env python3
"""Times the observer beside the bare simulator, and beside Oclgrind's race detector.

Times are CPU time on one thread. The sides of a ratio take turns, and the fastest run counts.
"""

import argparse
import os
import resource
import shutil
import subprocess
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
WORKLOADS = {
    "gemm_direct": "gemm_double_buffered",
    "attention_direct": "flash_attention",
}


def seconds(command: Sequence[object], **environment: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    settings = os.environ | environment | {"LDSRACE_SIM_THREADS": "1"}
    words = [str(word) for word in command]
    subprocess.run(words, check=True, capture_output=True, cwd=HERE, env=settings)
    return used() - before


def fastest(jobs: Sequence[Callable[[], float]], rounds: int) -> list[float]:
    return [min(times) for times in zip(*([job() for job in jobs] for _ in range(rounds)))]


def time_overhead(build: Path, code: Path, rounds: int) -> None:
    """What ten more launches add to a run leaves out the host's part."""
    workload = WORKLOADS.get(code.stem, code.stem)
    jobs = [
        partial(
            seconds,
            [build / "bin/races_bench", workload, code, "medium", launches, code.stem],
            LDSRACE_SIM_OBSERVE=observe,
        )
        for observe in "01"
        for launches in (1, 11)
    ]
    times = fastest(jobs, rounds)
    bare, observed = (times[1] - times[0]) * 100, (times[3] - times[2]) * 100
    print(f"{code.stem:22}{bare:7.0f} ms, observed {observed:5.0f} ms: {observed / bare:.2f}x")


def tiled_gemm(build: Path, side: int) -> float:
    """The whole command, from its start to its verdict."""
    tiles, count = side // 16, side * side
    launch: list[object] = [
        build / "bin/ldsrace",
        "launch",
        build / "bench/observer/kernels.hsaco",
    ]
    launch += ["--device", "sim", "--kernel", "tiled", "--grid", f"{tiles},{tiles}"]
    launch += ["--block", "16,16"]
    for argument in (
        f"iota:f32:{count}",
        f"iota:f32:{count}",
        f"zeros:f32:{count}",
        side,
    ):
        launch += ["--arg", argument]
    return seconds(launch)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, with the target observer_bench")
    parser.add_argument("--only", default="*", help="a pattern for the names of kernels")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    build = args.build.resolve()
    for code in sorted((build / "bench/observer").glob(f"{args.only}.hsaco")):
        if code.stem != "kernels":
            time_overhead(build, code, args.rounds)
        elif shutil.which("oclgrind-kernel"):
            [own] = fastest([partial(tiled_gemm, build, 256)], 4 * args.rounds)
            other = seconds(["oclgrind-kernel", "--data-races", "--num-threads", 1, "tiled.sim"])
            print(f"256^3 GEMM: ldsrace {own:.3f} s, Oclgrind {other:.1f} s: {other / own:.0f}x")
        else:
            print("256^3 GEMM: install Oclgrind to compare with it")


if __name__ == "__main__":
    main()
