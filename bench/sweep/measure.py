#!/usr/bin/env python3
"""Times the nightly beside its compilations, and selection, gate and dashboard by input size.

Run it as build/bin/sweep_bench. Times are CPU seconds of whole process trees, the median of three.
"""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LDSRACE = str(Path(sys.argv[0]).absolute().parent / "ldsrace")
REPEATS = 3

RECIPE = """
schema_version: 1
mode: sanitizer
sanitizer_plan:
  target: gfx950
  source: {kind: dispatch_csv, path: table.csv}
  scope: {kind: kernel}
  selection: {requirement: top_time, top_n: 10}
  sanitizers: [waitcheck]
  policy: {consan_policy: strict, on_missing_backend: fail}
  output: {report: sanitizer_report.json}
"""


def measure(words: list[str], expected_status: int = 0) -> tuple[float, float]:
    """CPU seconds and peak MiB."""
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen(words, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if os.waitstatus_to_exitcode(status) != expected_status:
            log.seek(0)
            sys.exit(f"{shlex.join(words)} failed:\n{log.read()}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def median(run: Callable[[], tuple[float, float]]) -> tuple[float, float]:
    return sorted(run() for _ in range(REPEATS))[REPEATS // 2]


def time_nightly() -> None:
    shutil.copytree(ROOT / "fixtures", "fixtures", ignore=shutil.ignore_patterns("isa"))
    shutil.copytree(ROOT / "bench/races/kernels", "bench/races/kernels")
    sweep = [LDSRACE, "sweep", "--recipe", "fixtures/nightly", "--output", "nightly"]
    sweep += ["--device", "sim", "--cache", "cache"]
    baselines = ["nightly", "--baselines", "fixtures/nightly/baselines.json"]

    def nightly() -> float:
        return (
            measure(sweep, expected_status=1)[0]  # The racy control fails.
            + measure([LDSRACE, "gate", *baselines])[0]
            + measure([LDSRACE, "dashboard", *baselines, "--output", "site"])[0]
        )

    rounds = []
    for _ in range(REPEATS):
        shutil.rmtree("cache", ignore_errors=True)
        cold, warm = nightly(), nightly()
        compilations = [
            shlex.split(step["commands"][0])[:-1] + ["compiled"]
            for record in Path("nightly").glob("*/env.json")
            for step in json.loads(record.read_text())["rebuild"]
        ]
        rounds.append((cold, warm, sum(measure(words)[0] for words in compilations)))
    cold, warm, compiling = (statistics.median(column) for column in zip(*rounds))
    print(f"its {len(compilations)} compilations alone: {compiling:.2f} s")
    print(f"nightly, empty cache: {cold:.2f} s, {cold / compiling:.2f} times that")
    print(f"nightly, full cache: {warm:.2f} s")


def time_selection(rows: int) -> None:
    Path("table.yaml").write_text(RECIPE)
    with open("table.csv", "w") as table:
        table.write("name,count,time_ms\n")
        # Every kernel is new and outranks those before it, which is the most work.
        table.writelines(f'"void kernel<{i}, true>(float*)",{i % 97},{i}.5\n' for i in range(rows))
    words = [LDSRACE, "sweep", "--recipe", "table.yaml", "--output", "table", "--dry-run"]
    seconds, mib = median(lambda: measure(words))
    print(f"{rows:>9} rows: {seconds:.2f} s, {seconds / rows * 1e6:.2f} us a row, {mib:.0f} MiB")


def time_reports(count: int) -> None:
    results, baselines = f"results{count}", f"baselines{count}.json"
    for case in range(count):
        shutil.copytree("nightly/consan-racy", f"{results}/case{case}")
    measure([LDSRACE, "gate", results, "--baselines", baselines, "--update"])
    for command, *options in (
        ["gate", "--sarif", "out.sarif", "--junit", "out.xml"],
        ["dashboard", "--output", f"site{count}", "--keep-runs", "3"],
    ):
        words = [LDSRACE, command, results, "--baselines", baselines, *options]
        seconds, mib = median(lambda: measure(words))
        each = seconds / count * 1e3
        print(f"{count:>9} reports, {command}: {seconds:.2f} s, {each:.2f} ms each, {mib:.0f} MiB")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        time_nightly()
        for rows in 250_000, 500_000, 1_000_000:
            time_selection(rows)
        for count in 250, 500, 1000:
            time_reports(count)


if __name__ == "__main__":
    main()
