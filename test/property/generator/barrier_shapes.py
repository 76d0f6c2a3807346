"""LDS objects, and the shapes of code that only barriers order."""

import math
from collections.abc import Callable
from dataclasses import replace

from . import accesses
from .accesses import phase
from .kernel import SLACK, Kernel, Region

Shape = Callable[[Kernel], None]


def add_regions(k: Kernel) -> None:
    """Static objects, and carve-outs of dynamic LDS through two names for the same bytes."""
    share = k.random.choice([4, 8, 16, 32] if k.threads <= 256 else [4, 8])
    size = -(-share * k.threads // 16) * 16 + SLACK
    for _ in range(k.random.choice([1, 1, 2, 2, 3])):
        if k.chance(0.3):
            name = k.fresh(f"{k.name}_dynamic")
            k.declarations.append(f"alignas(16) extern __shared__ char {name}[];")
            if k.dynamic_bytes and k.fault("carve-outs overlap"):
                k.dynamic_bytes -= k.random.choice([size, size // 32 * 16])
            base = f"{name} + {k.dynamic_bytes}"
            k.dynamic_bytes += size
        else:
            base = k.declare(size)
        if k.regions and k.fault("aliased objects"):
            base = f"({k.uniform_needle()} ? {k.regions[0].base} : {base})"
        elif k.regions and k.chance(0.1):
            base = f"({k.never()} ? {k.regions[0].base} : {base})"
        if k.chance(0.5):
            pointer = k.fresh("p")
            k.declarations.append(f"char* {pointer} = {base};")
            base = pointer
        k.regions.append(Region(base, share))
    if k.dynamic_bytes and k.may_overrun and k.fault("too little dynamic LDS"):
        k.launches.append(replace(k.launches[-1], missing_lds=size // 32 * 16))


def add_table(k: Kernel) -> None:
    """Addresses that come from LDS itself. No fault may reach the table."""
    k.declarations.append(f"__shared__ unsigned short table[{k.threads}];")
    k.emit(f"table[t] = {k.permutation()('t')};")
    k.emit("__syncthreads();")
    k.has_table = True
    k.may_overrun = False


def straight(k: Kernel) -> None:
    phase(k)
    k.barrier()


def in_loop(k: Kernel) -> None:
    with k.loop():
        for _ in range(k.random.randint(1, 2)):
            straight(k)


def long_loop(k: Kernel) -> None:
    """A small body many times, so that a proof cannot afford to follow every iteration."""
    region = k.regions[0]
    trips = k.random.choice([40, 150]) if math.prod(k.grid) * k.threads <= 512 else 10
    statement = accesses.owned(k, region)
    with k.scope(f"for (u32 round = 0; round < {trips} + n; round++)"):
        statement()
        if k.fault("stray access in a late iteration"):
            accesses.stray(k, region, f"round == {k.random.choice([trips, trips + 2, trips // 2])}")
        if k.chance(0.5):
            k.barrier()
    k.barrier()


def conditional(k: Kernel) -> None:
    with k.only_if(k.uniform_needle()):
        straight(k)


def in_function(k: Kernel) -> None:
    accesses.call(k, lambda: straight(k))


def double_buffered(k: Kernel) -> None:
    size = -(-4 * k.threads // 16) * 16 + SLACK
    base = k.declare(2 * size)
    with k.loop():
        written = "(i + 1) % 2"
        if k.fault("wrong buffer once"):
            written = f"({k.uniform_needle()} ? i % 2 : {written})"
        accesses.only_read(k, Region(f"{base} + i % 2 * {size}", 4))()
        accesses.owned(k, Region(f"{base} + {written} * {size}", 4))()
        k.barrier()


def tree(k: Kernel) -> None:
    """A reduction whose last steps rely on one wave running in lockstep."""
    words = f"((b4*)({k.regions[0].base}))"
    widest_alone = 128 if k.fault("wave assumed wider") else 64
    k.emit(f"{words}[t] = acc;")
    k.barrier()
    with k.scope(f"for (u32 s = {1 << (k.threads - 1).bit_length() - 1}; s > 0; s /= 2)"):
        with k.only_if(f"t < s && t + s < {k.threads}"):
            accesses.finish_line(k, f"u32 other = {words}[t + s];")
            accesses.finish_line(k, f"{words}[t] += other;")
        with k.only_if(f"s > {widest_alone}"):
            k.barrier()
        k.emit("WAVE_SYNC;")
    k.barrier()


def different_barriers(k: Kernel) -> None:
    """Two teams of waves meet at different barrier instructions."""
    before, after = accesses.share(k, k.regions), accesses.share(k, k.regions)
    for head in (f"if (wave {k.random.choice(['% 2 == 0', '== 0'])})", "else"):
        with k.scope(head):
            k.random.choice(before)()
            k.barrier()
            k.random.choice(after)()
    k.barrier()


def ping_pong(k: Kernel) -> None:
    """One wave runs a barrier behind the others, so that their turns at a region alternate."""
    late = k.random.randrange(k.waves)
    early = (late + 1) % k.waves
    with k.only_if(f"wave == {late}"):
        k.barrier()
    with k.loop():
        with k.only_if(f"wave == {late} || wave == {early}"):
            accesses.exclusive(k, k.regions[0])()
        k.barrier()
        if k.fault("access out of turn"):
            accesses.stray(k, k.regions[0], k.needle())
        k.barrier()
    with k.only_if(f"wave != {late}"):
        k.barrier()


def early_exit(k: Kernel) -> None:
    phase(k)
    pick = k.random.randrange
    leaves = [f"wave == {pick(k.waves)}", f"t >= {pick(k.threads // 2, k.threads)}", "g == 1"]
    k.emit(f"if ({k.random.choice(leaves)}) FINISH;")
    k.barrier()


def write_barrier_kernel(k: Kernel) -> None:
    shapes: list[Shape] = [*[straight] * 5, *[in_loop] * 4]
    shapes += [
        long_loop,
        conditional,
        double_buffered,
        tree,
        different_barriers,
        ping_pong,
        early_exit,
    ]
    shapes += [in_function] * 2 * k.uses_generic_pointers
    if k.chance(0.08):
        add_table(k)
    elif k.chance(0.15):
        # A first launch in another shape, which may be safe where the later ones are not.
        block = k.random.choice([(64, 1, 1), (k.threads, 1, 1)])
        k.launches.insert(0, replace(k.launches[0], block=block))
    add_regions(k)
    for _ in range(k.random.randint(1, 2)):
        k.random.choice(shapes)(k)
    phase(k)
