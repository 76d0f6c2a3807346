#!/usr/bin/env python3
"""Makes mutants of a kernel: each lacks one barrier, or has one wait that allows one more load.

As a program, it writes the mutants of the benchmark kernels to a folder, as KERNEL.LINE.hip with
the headers that they need. Every one of those is racy.
"""

import argparse
import re
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BENCHMARK_KERNELS = ROOT / "bench/races/kernels"
BARRIER = re.compile(r"(__syncthreads|rawBarrier|::rocprim::syncthreads)\(\);")
WAIT = re.compile(r"waitLoads<(\d+)>\(\);")


@dataclass
class Mutant:
    file: Path
    line: int
    change: str
    text: str


def mutants_of(file: Path) -> Iterator[Mutant]:
    lines = file.read_text().splitlines(keepends=True)
    for index, line in enumerate(lines):
        if BARRIER.fullmatch(line.strip()):
            change, replacement = "barrier removed", ";"
        elif wait := WAIT.fullmatch(line.strip()):
            weaker = int(wait[1]) + 1
            change, replacement = f"vmcnt({wait[1]}) made {weaker}", f"waitLoads<{weaker}>();"
        else:
            continue
        changed = [*lines[:index], line.replace(line.strip(), replacement), *lines[index + 1 :]]
        yield Mutant(file, index + 1, change, "".join(changed))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for header in BENCHMARK_KERNELS.glob("*.h"):
        shutil.copy(header, folder)
    for kernel in sorted(BENCHMARK_KERNELS.glob("*.hip")):
        for mutant in mutants_of(kernel):
            (folder / f"{kernel.stem}.{mutant.line}.hip").write_text(mutant.text)


if __name__ == "__main__":
    main()
