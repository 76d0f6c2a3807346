#!/usr/bin/env python3
"""Builds kernels with and without the plugin, and compares the observer with the runtime.

A kernel that the runtime finds race-free may not fail, and one that it finds racy may not pass.
Where only barriers order the waves, the two must find the same.
"""

import argparse
import json
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
sys.path += [str(TESTS / "property"), str(TESTS / "mutants")]
from check_generated import Batch, has_exact_lines  # noqa: E402
from check_mutants import GFX950_KERNELS, Subject  # noqa: E402
from generator import RUN  # noqa: E402
from judges import FAIL, KINDS, Finding, Judges, is_racy, make_finding  # noqa: E402
from mutate import BENCHMARK_KERNELS  # noqa: E402

# Atomics that may become the same instructions as plain accesses.
LOOKS_PLAIN = re.compile(r"__hip_atomic_(load|store|exchange)|atomicExch")


class Observed:
    """What the observer finds in one run, by kernel."""

    def __init__(self, judges: Judges, command: Sequence[object], report: Path) -> None:
        self.gaps = judges.ask_checker(command, report).gaps
        self.findings: defaultdict[str, set[Finding]] = defaultdict(set)
        self.warnings: defaultdict[str, set[str]] = defaultdict(set)
        [check] = json.loads(report.read_text())["checks"]
        for found in check["findings"]:
            details, kernel = found["metadata"], found["kernel_name"]
            assert details["detector"] == "observer"
            first = details["first_location"]
            places = [first, details.get("second_location", first)]
            lines = [Path(place).name.rpartition(":")[0] for place in places]
            if found["code"] in KINDS:
                self.findings[kernel].add(make_finding(KINDS[found["code"]], *lines))
            else:
                self.warnings[kernel].add(found["code"])

    def outcome(self, kernel: str, is_racy_in_source: bool, may_warn: bool) -> str:
        truth = "racy" if is_racy_in_source else "race-free"
        warnings = self.warnings[kernel]
        verdict = "fail" if is_racy(self.findings[kernel]) else "warn" if warnings else "pass"
        is_right = verdict == ("fail" if is_racy_in_source else "pass")
        is_allowed = is_right or (verdict == "warn" and may_warn)
        # Deleting a hand-written wait can leave a register without one, too.
        is_allowed &= is_racy_in_source or "missing_wait" not in warnings
        return f"{'' if is_allowed else 'WRONG '}{truth}, {verdict}"


def compare_batch(batch: Batch, totals: Counter[str]) -> None:
    checked = batch.ask_checker(0)
    # Locks are then taken in the same order.
    ran = [line[4:] for line in checked.output.splitlines() if line.startswith("ran ")]
    command = batch.launcher(batch.plain, ran, "replayed")
    observed = Observed(batch.judges, command, batch.folder / "observed.json")
    batch.problems += [f"no verdict: {gap}" for gap in observed.gaps]
    for k in batch.kernels:
        expected, found = checked.findings[k.name], observed.findings[k.name]
        if checked.undecided[k.name]:
            continue
        has_flags = k.family == "ordering" or bool(LOOKS_PLAIN.search(k.source()))
        outcome = observed.outcome(k.name, is_racy(expected), has_flags)
        totals[f"{'flags or atomic loads and stores' if has_flags else 'barriers'}: {outcome}"] += 1
        is_exact = has_exact_lines(k, expected | found)
        differs = bool(found - expected) if has_flags else found != expected
        if "WRONG" in outcome or (is_exact and differs):
            missed, invented = sorted(expected - found), sorted(found - expected)
            batch.complain(k, f"{outcome}: only the runtime {missed}, only the observer {invented}")
        totals["line pairs"] += is_exact * len(found)


class MutatedKernel(Subject):
    def judge(self, code: tuple[Path, Path], kernel: str, is_mutant: bool) -> str:
        checked, plain = (
            [
                self.judges.program("races_bench"),
                self.workload,
                path,
                "small",
                1,
                kernel,
            ]
            for path in code
        )
        report = self.scratch / "report.json"
        is_racy_in_source = self.judges.ask_checker(checked, report).status == FAIL
        return Observed(self.judges, plain, report).outcome(kernel, is_racy_in_source, False)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=0, help="how many kernels to generate")
    parser.add_argument("-O", dest="levels", default="2", help="levels for batches to take in turn")
    parser.add_argument("--mutants", help="a pattern for the names of kernels to mutate")
    args = parser.parse_args()
    args.scratch.mkdir(parents=True, exist_ok=True)
    judges = Judges(args.build)

    totals: Counter[str] = Counter()
    problems = []
    seeds = range(args.first, args.first + args.count)
    for number, start in enumerate(range(0, args.count, RUN)):
        level = args.levels[number % len(args.levels)]
        folder = args.scratch / f"{seeds[start]}-O{level}"
        batch = Batch(judges, seeds[start : start + RUN], folder, level)
        compare_batch(batch, totals)
        problems += [f"{folder}: {problem}" for problem in batch.problems]
    for folder in (BENCHMARK_KERNELS, GFX950_KERNELS) if args.mutants else ():
        for file in sorted(folder.glob(f"{args.mutants}.hip")):
            for mutant, outcome in MutatedKernel(
                judges, file, args.scratch.resolve(), 1
            ).own_mutants():
                totals[f"mutants: {outcome}"] += 1
                if "WRONG" in outcome:
                    problems.append(f"{file}:{mutant.line if mutant else ''}: {outcome}")
    print(
        *problems,
        *(f"{name}: {count}" for name, count in sorted(totals.items())),
        sep="\n",
    )
    print(f"{len(problems)} disagreements")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
