#!/usr/bin/env python3
"""random_lds.py FILE.s COUNT [FIRST_SEED]

Writes seeded random kernels of two waves, and runs each on numbers for many arguments. Fails if a
run shows an LDS conflict in a kernel that `ldsrace waitcheck` passes.
"""

import itertools
import json
import operator
import random
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

ARGUMENTS = ["s2", "s3"]
VARIABLES = ["s8", "s9"]
WAVE = "s7"
RELATIONS = {"eq": operator.eq, "lg": operator.ne, "lt": operator.lt, "ge": operator.ge}
ARITHMETIC = {
    "add_u32": operator.add,
    "sub_u32": operator.sub,
    "and_b32": operator.and_,
    "xor_b32": operator.xor,
    "lshr_b32": operator.rshift,
}
SATURATION = {"vmcnt": 63, "lgkmcnt": 15}
WORD = 1 << 32


class Kernel:
    """A list of tuples, each an operation and its operands."""

    def __init__(self, seed: int):
        self.name = f"k{seed}"
        self.random = random.Random(seed)
        self.labels = (f".L{seed}_{number}" for number in itertools.count())
        self.code = [("add_u32", each, 0, 0) for each in [*VARIABLES, "s10", "s11"]]
        if seed % 2 == 0:
            self.add_statements(5, 0)
        else:
            self.add_roles()

    def add_statements(self, most: int, depth: int) -> None:
        kinds = [self.add_access, self.add_wait, self.add_barrier, self.add_arithmetic]
        kinds += [self.add_choice, self.add_loop]
        weights = [4, 2, 4, 2] + ([3, 2] if depth < 2 else [0, 0])
        for _ in range(self.random.randint(most // 2, most)):
            self.random.choices(kinds, weights)[0](depth)

    def any_value(self) -> str:
        return self.random.choice([*ARGUMENTS, *VARIABLES, "s10", "s10", WAVE])

    def add_access(self, _depth: int) -> None:
        pick = self.random.choice
        buffer = pick([0, 1, self.any_value()])
        self.code.append((pick(["load", "write", "read"]), buffer, pick([1, 3]), pick([0, 1])))

    def add_wait(self, _depth: int) -> None:
        self.code.append(("wait", self.random.choice([*SATURATION]), self.random.randrange(2)))

    def add_barrier(self, _depth: int) -> None:
        self.code.append(("barrier",))

    def add_arithmetic(self, _depth: int) -> None:
        pick = self.random.choice
        self.code.append((pick([*ARITHMETIC]), pick(VARIABLES), self.any_value(), pick([0, 1, 3])))

    def add_choice(self, depth: int) -> None:
        pick = self.random.choice
        otherwise, end = next(self.labels), next(self.labels)
        test = pick([*RELATIONS]), pick("iu"), pick([WAVE, self.any_value(), self.any_value()])
        self.code.append(("branch", *test, pick([0, 1, 1, 2, "s2"]), otherwise))
        self.add_statements(3, depth + 1)
        self.code += [("jump", end), ("label", otherwise)]
        self.add_statements(3, depth + 1)
        self.code.append(("label", end))

    def add_loop(self, depth: int) -> None:
        pick = self.random.choice
        head, end, counter = next(self.labels), next(self.labels), f"s{10 + depth}"
        limit = pick([*ARGUMENTS, *ARGUMENTS, "s8", 3])
        self.code += [("add_u32", counter, pick([0, 0, 0, WAVE]), 0), ("label", head)]
        for _ in range(pick([1, 2])):
            self.add_statements(3, depth + 1)
            self.code.append(("add_u32", counter, counter, 1))
            self.code.append(("branch", "ge", pick("iu"), counter, limit, end))
        self.code += [("jump", head), ("label", end)]

    def add_roles(self) -> None:
        """Each wave has its own loop. The two often look alike, and are not always so."""
        pick = self.random.choice
        otherwise, end = next(self.labels), next(self.labels)
        role = pick([WAVE, WAVE, "s9"])
        if role != WAVE:
            self.code += [("branch", "eq", "u", WAVE, 0, flagged := next(self.labels))]
            self.code += [("add_u32", role, 1, 0), ("label", flagged)]
        self.code += [("add_u32", "s8", pick(ARGUMENTS), pick([0, 0, 1]))]
        self.code.append(("branch", "eq", "u", role, 0, otherwise))
        for closing in [("jump", end), ("label", otherwise)], [("label", end)]:
            self.add_role_loop()
            self.code += closing
        self.add_statements(2, 1)

    def add_role_loop(self) -> None:
        pick = self.random.choice
        head, counter = next(self.labels), pick(["s10", "s11"])
        self.code += [("barrier",)] * pick([0, 0, 0, 1]) + [("label", head)]
        body = [("barrier",), ("barrier",), ("add_u32", counter, counter, pick([1, 1, 1, 2]))]
        body += [("wait", each, 0) for each in SATURATION]
        self.random.shuffle(body)
        for step in body:
            if self.random.random() < 0.2:
                self.add_access(1)
            self.code.append(step)
        self.code.append(("branch", "lt", "i", counter, pick(["s2", "s2", "s2", "s8"]), head))
        self.add_statements(2, 2)

    def text(self) -> str:
        lines = [f"tile_kernel {self.name}", f"s_lshr_b32 {WAVE}, s6, 8"]
        lines += [line for step in self.code for line in assembly_of(step)]
        return "\n".join([*lines, "s_endpgm\n"])


def assembly_of(step: tuple) -> list[str]:
    match step:
        case ("load" | "write" | "read") as kind, buffer, mask, flip:
            place = [f"s_and_b32 s12, {buffer}, {mask}", "s_lshl_b32 s12, s12, 9"]
            place.append(f"v_add_u32 v4, s12, v{1 + flip}")
            if kind == "load":
                return [*place, "v_readfirstlane_b32 s12, v4", "s_mov_b32 m0, s12",
                        "global_load_lds_dword v1, s[0:1]"]  # fmt: skip
            return [*place, "ds_write_b32 v4, v0" if kind == "write" else "ds_read_b32 v5, v4"]
        case "wait", counter, count:
            return [f"s_waitcnt {counter}({count})"]
        case ("barrier",):
            return ["s_barrier"]
        case "branch", relation, sign, a, b, label:
            return [f"s_cmp_{relation}_{sign}32 {a}, {b}", f"s_cbranch_scc1 {label}"]
        case "jump", label:
            return [f"s_branch {label}"]
        case "label", label:
            return [f"{label}:"]
        case operation, result, a, b:
            return [f"s_{operation} {result}, {a}, {b}"]


@dataclass
class Trace:
    """Accesses are pairs of a kind and a tile. Both lists have an entry for each barrier."""

    outstanding: list[set] = field(default_factory=list)
    following: list[set] = field(default_factory=list)
    touches_own_load: bool = False


def run_wave(kernel: Kernel, registers: dict) -> Trace:
    """Cuts a long run short."""
    trace, position = Trace(), 0
    queues = {counter: [] for counter in SATURATION}

    def value(operand: str | int, sign: str = "u") -> int:
        number = registers.get(operand, operand)
        return number - WORD if sign == "i" and number >= WORD // 2 else number

    def keep(counter: str, count: int) -> None:
        del queues[counter][: max(len(queues[counter]) - count, 0)]

    for _ in range(400):
        if position == len(kernel.code):
            return trace
        position += 1
        match kernel.code[position - 1]:
            case ("load" | "write" | "read") as kind, buffer, mask, flip:
                tile = value(buffer) & mask, value(WAVE) ^ flip
                trace.touches_own_load |= kind != "load" and ("load", tile) in queues["vmcnt"]
                for accesses in trace.following[-1:]:
                    accesses.add((kind, tile))
                counter = "vmcnt" if kind == "load" else "lgkmcnt"
                queues[counter].append((kind, tile))
                keep(counter, SATURATION[counter])
            case "wait", counter, count:
                keep(counter, count)
            case ("barrier",):
                trace.outstanding.append({*queues["vmcnt"], *queues["lgkmcnt"]})
                trace.following.append(set())
            case "branch", relation, sign, a, b, label:
                if RELATIONS[relation](value(a, sign), value(b, sign)):
                    position = kernel.code.index(("label", label))
            case "jump", label:
                position = kernel.code.index(("label", label))
            case operation, result, a, b:
                registers[result] = ARITHMETIC[operation](value(a), value(b)) % WORD
    return trace


def conflicts(first: Trace, second: Trace) -> bool:
    return first.touches_own_load or any(
        tile == other_tile and {kind, other_kind} != {"read"}
        for before, after in zip(first.outstanding, second.following)
        for (kind, tile), (other_kind, other_tile) in itertools.product(before, after)
    )


def find_conflict(kernel: Kernel) -> tuple | None:
    numbers = [*range(6), WORD // 2, WORD - 2, WORD - 1]
    for arguments in itertools.product(numbers, repeat=len(ARGUMENTS)):
        given = dict(zip(ARGUMENTS, arguments))
        a, b = (run_wave(kernel, {**given, WAVE: wave}) for wave in range(2))
        if conflicts(a, b) or conflicts(b, a):
            return arguments
    return None


def main() -> int:
    source = Path(sys.argv[1])
    count, first = (int(each) for each in [*sys.argv[2:], 0][:2])
    kernels = [Kernel(seed) for seed in range(first, first + count)]
    macros = Path(__file__).with_name("kernel.inc").resolve()
    source.write_text(f'.include "{macros}"\n' + "".join(kernel.text() for kernel in kernels))
    findings = source.with_suffix(".jsonl")
    command = ["ldsrace", "waitcheck", source, "--summary-only", "--diagnostics-jsonl", findings]
    if subprocess.run(command, check=False).returncode != 4:
        return 1
    lines = [json.loads(line) for line in findings.read_text().splitlines()]
    reported = {line["kernel_name"] for line in lines}
    certain = {line["kernel_name"] for line in lines if "undecided" not in line}
    racy = {kernel.name: shown for kernel in kernels if (shown := find_conflict(kernel))}
    for name in racy.keys() - reported:
        print(f"{name} is passed, but has a conflict with the arguments {racy[name]}")
    unshown = sorted(certain - racy.keys())
    print(f"kernels={count} racy={len(racy)} reported={len(reported)} certain={len(certain)}")
    print(f"{len(unshown)} with a finding showed no conflict:", *unshown[:20])
    return 0 if racy.keys() <= reported and len(reported) < count * 0.6 else 1


if __name__ == "__main__":
    sys.exit(main())
