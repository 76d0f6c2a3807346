"""Random integer expressions without undefined behaviour, to try a proof's arithmetic."""

import random

# @t, @g, @n and @i stand for the thread, the workgroup, the argument and the iteration.
LEAVES = ["@t"] * 4 + ["(@t % 64)", "(@t / 64)", "@g", "@n", "@n", "@i", "(in[64 + @t] % 8)"]
CONSTANTS = [1, 2, 3, 5, 7, 31, 63, 64, 100, 127, 128, 255, 40000, 2**31 - 1, 2**31, 2**32 - 3]
OPERATIONS = [
    *["({a} + {b})", "({a} - {b})", "({a} * {b})", "({a} & {b})", "({a} | {b})", "({a} ^ {b})"],
    *["({a} - {small})", "({a} / ({b} | 1))", "({a} % ({b} | 1))", "({a} % {small})"],
    *["({a} << {b} % 32)", "({a} >> {b} % 32)", "u32(int({a}) >> {b} % 8)"],
    *["u32(int({a}) / {small})", "u32(int({a}) % {small})", "u32(abs(short({a})))"],
    *["u32((signed char){a})", "u32((unsigned char){a})", "u32(short({a}))"],
    *["u32(u64({a}) * {b} >> 20)", "u32((long long)int({a}) * {small} >> 32)"],
    *["min({a}, {b})", "max({a}, {b})", "u32(min(int({a}), int({b})))"],
    *["({a} < {b} ? {small} : {a})", "(int({a}) >= int({b}) ? {b} : {small})"],
    *["({a} > {b} ? {a} - {b} : 0)", "u32({a} != {b})", "__brev({a})", "u32(__popc({a}))"],
    *["__builtin_rotateleft32({a}, {b})", "u32(float({a} % 4096) * 0.75f)"],
    *["halvings({a})", "cases({a}, {b})", "primes[{a} % 8]"],
]


def expression(source: random.Random, depth: int) -> str:
    """An expression of type u32."""
    if depth == 0:
        return source.choice(LEAVES)
    other = f"{source.choice(CONSTANTS)}u"
    if source.random() < 0.6:
        other = expression(source, source.randrange(depth))
    return source.choice(OPERATIONS).format(
        a=expression(source, depth - 1), b=other, small=source.randint(2, 130)
    )


def substitute(text: str, **values: object) -> str:
    for name, value in values.items():
        text = text.replace(f"@{name}", f"u32({value})")
    return text
