#!/usr/bin/env python3
"""Times `ldsrace waitcheck` beside `llvm-objdump -d`, both writing to /dev/null.

Each corpus is an unbundled code object, or a folder of *.co files that both programs get in one
call. Runs alternate, and the fastest of each kind counts.
"""

import argparse
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_mib: float


def measure(command: list[str], statuses: set[int]) -> Cost:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in statuses:
        raise SystemExit(f"{command[0]} failed")
    wall = time.perf_counter() - start
    return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / 1024)


def compare(ldsrace: str, objdump: str, corpus: Path, runs: int) -> str:
    paths = sorted(corpus.rglob("*.co")) if corpus.is_dir() else [corpus]
    files = [str(path) for path in paths]
    theirs, serial, parallel = [], [], []
    for _ in range(runs):
        theirs.append(measure([objdump, "-d", *files], {0}))
        serial.append(measure([ldsrace, "waitcheck", "-j1", *files], {0, 3, 4}))
        parallel.append(measure([ldsrace, "waitcheck", "-j2", *files], {0, 3, 4}))
    baseline = min(cost.cpu_seconds for cost in theirs)
    ours = min(cost.cpu_seconds for cost in serial)
    scaling = min(c.wall_seconds for c in serial) / min(c.wall_seconds for c in parallel)
    peak = max(cost.peak_mib for cost in serial + parallel)
    megabytes = sum(path.stat().st_size for path in paths) / 1e6
    return (
        f"| {corpus.name} | {megabytes:.0f} | {baseline:.2f} | {ours:.2f} "
        f"| {baseline / ours:.1f}x | {scaling:.2f}x | {peak:.0f} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ldsrace")
    parser.add_argument("objdump")
    parser.add_argument("corpora", nargs="+", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| Corpus | MB | objdump, CPU s | waitcheck, CPU s | Ratio | Gain from -j2 | Peak MiB |")
    print("|---|---|---|---|---|---|---|")
    for corpus in options.corpora:
        print(compare(options.ldsrace, options.objdump, corpus, options.runs), flush=True)


if __name__ == "__main__":
    main()
