"""Makes a kernel from a seed."""

import random

from .barrier_shapes import write_barrier_kernel
from .kernel import Fault, Kernel
from .load_shapes import write_load_kernel
from .ordering_shapes import write_ordering_kernel

# Every fourth run of this many seeds has loads to LDS. The other runs mix the other families.
RUN = 50
FAMILIES = ["barriers"] * 8 + ["calls"] * 2 + ["assembly"] * 2 + ["ordering"] * 3
# Many faults happen to be harmless. This leaves about half of the kernels race-free.
FAULT_RATE = 0.85


def write(seed: int, planned: Fault | None) -> Kernel:
    family = "loads" if seed // RUN % 4 == 3 else FAMILIES[seed % len(FAMILIES)]
    k = Kernel(seed, family, planned)
    if k.family == "ordering":
        k.uses_generic_pointers = k.chance(0.2)
        write_ordering_kernel(k)
    elif k.family == "loads":
        k.uses_generic_pointers = k.chance(0.1)
        k.uses_assembly = k.chance(0.6)
        write_load_kernel(k)
    else:
        k.uses_generic_pointers = k.family == "calls"
        k.uses_assembly = k.family == "assembly"
        k.keeps_lines_apart = k.chance(0.75)
        k.barriers += ["ASM_BARRIER;", "BARE_BARRIER;"] * k.uses_assembly
        write_barrier_kernel(k)
    return k


def generate(seed: int) -> Kernel:
    """Writes the kernel once to learn where it can go wrong, and then again with one fault."""
    clean = write(seed, None)
    choice = random.Random(f"fault {seed}")
    if choice.random() >= FAULT_RATE:
        return clean
    kind = choice.choice(sorted(clean.opportunities))
    return write(seed, (kind, choice.randint(1, clean.opportunities[kind])))
