"""One kernel as it is being written: its launches, LDS objects, text and faults.

Every shape is race-free as built. It asks `fault` wherever it could go wrong, and in a faulty
kernel one of those questions gets a yes. Addresses and branches never depend on racing data.
"""

import math
import random
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from .expressions import expression, substitute

Dimensions = tuple[int, int, int]
Fault = tuple[str, int]  # A kind, and which of its opportunities.

BLOCKS: list[Dimensions] = [
    *[(128, 1, 1)] * 6,
    *[(256, 1, 1)] * 3,
    *[(192, 1, 1), (100, 1, 1), (65, 1, 1), (16, 16, 1), (32, 4, 1), (10, 13, 1)] * 2,
    *[(8, 4, 4), (7, 5, 3), (1, 3, 50), (64, 1, 1), (512, 1, 1), (32, 32, 1)],
]
GRIDS: list[Dimensions] = [(1, 1, 1), (2, 1, 1), (3, 1, 1), (2, 2, 1), (1, 2, 3), (7, 1, 1)]
MOST_TRIPS = 4
# Room after an object's last element, for accesses that are a little too wide.
SLACK = 32


@dataclass
class Launch:
    grid: Dimensions
    block: Dimensions
    argument: int
    input_seed: int
    missing_lds: int = 0


@dataclass
class Region:
    """LDS bytes at a multiple of 16, with `share` of them for each thread."""

    base: str
    share: int


class Kernel:
    def __init__(self, seed: int, family: str, planned: Fault | None) -> None:
        self.name = f"k{seed}"
        self.random = random.Random(seed)
        self.family = family
        self.planned = planned
        self.opportunities: Counter[str] = Counter()
        self.block = self.random.choice(BLOCKS)
        self.threads = math.prod(self.block)
        self.waves = (self.threads + 63) // 64
        self.grid = self.random.choice(GRIDS)
        if family == "barriers" and self.threads <= 128 and self.chance(0.04):
            self.grid = self.random.choice([(70, 1, 1), (3, 4, 5)])
        self.launches = self.plan_launches()
        self.declarations: list[str] = []
        self.lines: list[str] = []
        self.regions: list[Region] = []
        self.dynamic_bytes = 0
        self.names = 0
        self.in_loop = False
        self.has_table = False
        self.has_lock = False
        # What the kernel's family allows.
        self.keeps_lines_apart = True
        self.uses_assembly = False
        self.uses_atomics = True
        self.uses_generic_pointers = False
        self.may_lose_barriers = True
        self.may_overrun = True
        self.barriers = ["__syncthreads();"]

    def plan_launches(self) -> list[Launch]:
        """Each launch differs from the one before in one thing, so as to fool a cache."""
        launches = [Launch(self.grid, self.block, self.random.randint(2, MOST_TRIPS), 1)]
        for _ in range(self.random.choice([0, 0, 1, 2])):
            launch = replace(launches[-1])
            if self.chance(0.5):
                launch.argument = 2 + (launch.argument - 1) % (MOST_TRIPS - 1)
            else:
                launch.input_seed += 1
            launches.append(launch)
        if self.chance(0.15):
            launches.insert(0, Launch((1, 1, 1), self.block, launches[0].argument, 1))
        return launches

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def fault(self, kind: str) -> bool:
        self.opportunities[kind] += 1
        return self.planned == (kind, self.opportunities[kind])

    def fresh(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    def emit(self, line: str) -> None:
        self.lines.append(line)

    @contextmanager
    def scope(self, head: str, tail: str = "}") -> Iterator[None]:
        self.emit(f"{head} {{")
        yield
        self.emit(tail)

    @contextmanager
    def only_if(self, condition: str | None) -> Iterator[None]:
        with self.scope(f"if ({condition})" if condition else ""):
            yield

    @contextmanager
    def loop(self) -> Iterator[str]:
        """A loop over `i` that the whole workgroup runs. Gives its trip count."""
        trips = self.random.choice(["2", "3", "4", "n", "n", "1 + g % 4", "2 + in[1 + g] % 3"])
        self.emit(self.random.choice(["", "#pragma nounroll"]))
        self.in_loop = True
        with self.scope(f"for (u32 i = 0; i < {trips}; i++)"):
            yield trips
        self.in_loop = False

    def declare(self, size: int) -> str:
        name = self.fresh("lds")
        element, width = self.random.choice([("char", 1), ("u32", 4), ("float", 4), ("u64", 8)])
        count = -(-size // 16) * 16 // width
        self.declarations.append(f"alignas(16) __shared__ {element} {name}[{count}];")
        # LLVM deletes the accesses to an object that is only read, or only written.
        self.declarations.append(f"if (n == 77) {name}[t] += t;")
        return f"(char*){name}"

    def uniform_needle(self) -> str:
        """True for one workgroup, iteration, argument or input."""
        launch = self.random.choice(self.launches[-2:])
        choices = [
            f"g == {self.random.randrange(math.prod(self.grid))}",
            f"blockIdx.{'xyz'[self.grid.index(max(self.grid))]} == {max(self.grid) - 1}",
            f"n == {launch.argument}",
            f"in[0] == {launch.input_seed}",
            f"n == {launch.argument} && g == {math.prod(self.grid) - 1}",
            "in[1 + g] % 2 == 0",
        ]
        if self.in_loop:
            choices += ["i == 1", "i == n - 1", "i == 1 && g == 0"]
        return self.random.choice(choices)

    def needle(self) -> str:
        """The same, or true for a few threads."""
        if self.chance(0.5):
            return self.computed_needle()
        few = self.random.choice(
            [f"t == {self.random.randrange(self.threads)}", "in[64 + t] % 32 == 0", "lane == 0"]
        )
        return self.random.choice([few, self.uniform_needle(), f"{few} && {self.uniform_needle()}"])

    def evaluated_here(self, text: str) -> str:
        return substitute(text, t="t", g="g", n="n", i="i" if self.in_loop else 1)

    def computed_needle(self) -> str:
        """A random expression has the value that it has in one chosen thread."""
        text = expression(self.random, self.random.randint(1, 3))
        there = substitute(
            text,
            t=self.random.randrange(self.threads),
            g=self.random.randrange(math.prod(self.grid)),
            n=self.launches[-1].argument,
            i=1,
        )
        here = self.evaluated_here(text)
        forms = [f"{here} == {there}"] * 3 + [f"{here} >= {there}", f"int({here}) <= int({there})"]
        return self.random.choice(forms)

    def never(self) -> str:
        """A needle that no launch finds."""
        choices = [f"g == {math.prod(self.grid)}", "n == 9", "in[0] == 0", f"t == {self.threads}"]
        return self.random.choice(choices + [f"i == {MOST_TRIPS}"] * self.in_loop)

    def condition(self) -> str:
        """Any condition, most often one on which a wave's lanes disagree."""
        pick = self.random.randrange
        return self.random.choice(
            [
                f"t % {pick(2, 6)} != 0",
                f"t < {pick(1, self.threads)}",
                f"lane >= {pick(48)}",
                f"threadIdx.x >= {pick(self.block[0])}",
                f"wave != {pick(self.waves)}",
                f"t < n * {self.threads // MOST_TRIPS}",
                f"in[{pick(64, 999)} + t] % 4 != 0",
                self.uniform_needle(),
                self.computed_needle(),
            ]
        )

    def permutation(self) -> Callable[[str], str]:
        """A one-to-one map of threads to elements."""
        size = self.threads
        step = self.random.choice([1, 3, 32, 64, 65, self.random.randrange(size)])
        factor = self.random.choice([m for m in range(2, 68) if math.gcd(m, size) == 1])
        forms = ["@", f"{size - 1} - @", f"(@ + {step}) % {size}", f"@ * {factor} % {size}"] * 2
        shifts = ["g", "n", f"in[1 + g] % {size}"] + ["i", "i"] * self.in_loop
        forms += [f"(@ + {shift} * {step}) % {size}" for shift in shifts]
        if size & (size - 1) == 0:
            forms += [f"@ ^ {self.random.randrange(size)}", f"@ % 16 * {size // 16} + @ / 16"]
        if size % 2 == 0:
            forms += [f"({size - 1} - @) ^ (in[64 + @ / 2] & 1)"]
        if self.has_table:
            forms += ["table[@]"] * 4
        form = self.random.choice(forms)
        return lambda thread: f"({form.replace('@', thread)})"

    def any_element(self) -> str:
        """An element that other threads may choose too."""
        pick = self.random.randrange
        shared = [
            f"(t / {pick(2, 70)})",
            f"(t % {pick(2, 64)})",
            f"{pick(self.threads)}",
            f"(in[{pick(64, 999)} + t] % {self.threads})",
            f"({self.threads - 1} - wave)",
            f"({self.evaluated_here(expression(self.random, 2))} % {self.threads})",
        ]
        return self.random.choice(shared + [self.permutation()("t")] * 4)

    def barrier(self) -> None:
        text = self.random.choice(self.barriers)
        if not self.may_lose_barriers:
            self.emit(text)
        elif self.fault("no barrier"):
            self.emit("WAVE_SYNC;")
        elif self.fault("barrier skipped once"):
            self.emit(f"if (!({self.uniform_needle()})) {text}")
        elif self.fault("barrier skipped by a wave"):
            self.emit(f"if (wave != {self.random.randrange(self.waves)}) {text}")
        else:
            self.emit(text)

    def source(self) -> str:
        bounds = f"__launch_bounds__({self.threads}) " if self.threads % 3 != 0 else ""
        head = f'extern "C" __global__ {bounds}KERNEL({self.name}) {{ // {self.planned}'
        return "\n".join([head, "START;", *self.declarations, *self.lines, "FINISH;", "}", ""])

    def launch_lines(self) -> list[str]:
        return [
            " ".join(
                map(
                    str,
                    [
                        self.name,
                        *e.grid,
                        *e.block,
                        self.dynamic_bytes - e.missing_lds,
                        e.argument,
                        e.input_seed,
                    ],
                )
            )
            for e in self.launches
        ]
