"""Prints random functions for differential.hip: random_programs.py SEED COUNT.

Each has one defined result on any machine: integers wrap, and every division, shift, index and
conversion is guarded.
"""

import random
import re
import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class Type:
    element: str
    length: int = 1

    def __str__(self) -> str:
        return self.element if self.length == 1 else f"V<{self.element}, {self.length}>"

    @property
    def is_float(self) -> bool:
        return self.element[0] == "f"

    @property
    def bits(self) -> int:
        return int(self.element[1:])


INTEGERS = [Type(f"{sign}{bits}") for sign in "iu" for bits in (8, 16, 32, 32, 64)]
FLOATS = [Type("f16"), Type("f32"), Type("f32"), Type("f64")]
VECTORS = [Type(name, 2) for name in ("i16", "u16", "f16", "f32", "u32", "f64")]
VECTORS += [Type(name, 4) for name in ("u8", "i8", "f16", "f32", "i32")]
RELATIONS = ["<", "<=", "==", "!=", ">", ">="]

# A, B and C stand for operands of the result's type, N for a shift count and K for a constant.
ARITHMETIC = ["A + B", "A - B", "A * B", "-A", "A * B + C", "A + K", "A * K"]
BITWISE = ["A & B", "A | B", "A ^ B", "~A", "A & K", "(A & B) | (~A & C)", "A ^ B ^ C"]
BITWISE += ["A << N", "A >> N", "(A << N) + B", "(A << N) | B", "(A >> N) & K"]
ORDERING = ["smaller(A, B)", "larger(A, B)", "smaller(larger(A, B), C)", "larger(larger(A, B), C)"]
SATURATING = ["addSaturating(A, B)", "subtractSaturating(A, B)"]
SCALAR_INTEGER = ["divide(A, B)", "modulo(A, B)", "divide(A, K)", "multiplyHigh(A, B)"]
SCALAR_INTEGER += ["rotate(A, B)", "countOnes(A)", "countLeading(A)", "countTrailing(A)"]
SCALAR_INTEGER += ["reverseBits(A)", "reverseBytes(A)", "multiplyAdd24(A, B, C)"]
FLOATING = ["A / B", "fused(A, B, C)", "fused(-A, B, K)", "absolute(A) * B", "-absolute(A) + B"]
FLOATING += [f"__builtin_elementwise_{name}(A)" for name in ("floor", "ceil", "trunc", "rint")]
SCALAR_FLOAT = ["root(A)", "scale(A, N)", "mantissa(A)", "withSignOf(A, B)"]


def forms_for(kind: Type) -> list[str]:
    forms = ARITHMETIC + ORDERING + (FLOATING if kind.is_float else BITWISE + SATURATING)
    if kind.length == 1:
        forms += SCALAR_FLOAT if kind.is_float else SCALAR_INTEGER
    return forms


class Function:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        chosen = rng.sample(INTEGERS, 3) + rng.sample(FLOATS, 2) + rng.sample(VECTORS, 2)
        self.variables = {f"v{index}": kind for index, kind in enumerate(chosen * 2)}
        self.scalars = [kind for kind in chosen if kind.length == 1]

    def constant(self, kind: Type) -> str:
        if kind.is_float:
            value = str(self.rng.choice([0.0, 0.5, -1.0, 2.0, 4.0, 0.1, -3.25, 1000.0]))
        else:
            wide = self.rng.getrandbits(self.rng.choice([8, 16, 32, 63]))
            value = str(self.rng.choice([1, -1, 7, -16, 64, 0xFF, 0xFFFF, wide]))
        return f"{kind}({kind.element}({value}))"

    def condition(self, depth: int) -> str:
        kind = self.rng.choice(self.scalars)
        if kind.is_float and self.rng.random() < 0.3:
            test = self.rng.choice(["isnan", "isinf", "isnormal", "isfinite"])
            return f"__builtin_{test}({self.value(kind, depth)})"
        relation = self.rng.choice(RELATIONS)
        return f"({self.value(kind, depth)} {relation} {self.value(kind, depth)})"

    def operand(self, letter: str, kind: Type, depth: int) -> str:
        if letter in "ABC":
            return self.value(kind, depth)
        if letter == "K":
            return self.constant(kind)
        if kind.is_float:
            return f"i8({self.value(self.scalars[0], depth)})"
        if self.rng.random() < 0.5:
            return str(self.rng.randrange(kind.bits))
        return f"({self.value(kind, depth)} & {kind.bits - 1})"

    def moved_value(self, kind: Type, depth: int) -> str:
        """One that is converted, or passes between scalars and vectors."""
        if kind.length > 1:
            elements = [self.value(Type(kind.element), 0) for _ in range(kind.length)]
            order = "".join(self.rng.choices("xyzw"[: kind.length], k=kind.length))
            built = f"({kind}{{{', '.join(elements)}}})"
            return self.rng.choice([built, f"{self.value(kind, depth)}.{order}"])
        source = self.rng.choice(list(self.variables.values()))
        value = self.value(source, depth)
        if source.length > 1:
            value += f"[{self.value(self.scalars[0], 0)} & {source.length - 1}]"
        return f"convert<{kind}>({value})"

    def value(self, kind: Type, depth: int) -> str:
        names = [name for name, other in self.variables.items() if other == kind]
        roll = self.rng.random()
        if depth == 0:
            return self.rng.choice(names) if names else f"convert<{kind}>(v0)"
        if roll < 0.2:
            return self.moved_value(kind, depth - 1)
        if roll < 0.3:
            first, second = self.value(kind, depth - 1), self.value(kind, depth - 1)
            return f"({self.condition(depth - 1)} ? {first} : {second})"
        form = self.rng.choice(forms_for(kind))
        if kind.is_float and form == "A * B + C":
            form = f"{kind}(A * B) + C"
        filled = re.sub(r"\b[ABCKN]\b", lambda found: self.operand(found[0], kind, depth - 1), form)
        return f"{kind}({filled})"

    def statement(self, nesting: int) -> str:
        name, kind = self.rng.choice(list(self.variables.items()))
        roll = self.rng.random()
        if nesting > 0 and roll < 0.15:
            arms = [self.block(2, nesting - 1) for _ in range(2)]
            return f"if ({self.condition(1)}) {arms[0]} else {arms[1]}"
        if nesting > 0 and roll < 0.25:
            rounds = self.value(self.scalars[0], 0)
            return f"for (int n = {rounds} & 3; n > 0; --n) {self.block(2, nesting - 1)}"
        if roll < 0.35:
            index = self.value(self.scalars[0], 0)
            return f"exchange(table[{index} & 7], {self.rng.choice(['v1', 'v8'])});"
        return f"mix(hash, {name} = {self.value(kind, 2)});"

    def block(self, length: int, nesting: int) -> str:
        return "{\n" + "\n".join(self.statement(nesting) for _ in range(length)) + "\n}"

    def definition(self, number: int) -> str:
        lines = [f"template <> SHARED u64 run<{number}>(const u64* input) {{", "u64 hash = 0;"]
        for index, (name, kind) in enumerate(self.variables.items()):
            lines.append(f"{kind} {name} = fromBits<{kind}>(input + {index});")
        lines.append(f"{self.variables['v1']} table[8] = {{v1, v8, 1, 2, 3, 4, 5, 6}};")
        lines.append(self.block(16, 2))
        lines += [f"mix(hash, {name});" for name in self.variables]
        return "\n".join([*lines, "return hash;", "}"])


def main() -> None:
    seed, count = map(int, sys.argv[1:])
    rng = random.Random(seed)
    print(f"constexpr int functionCount = {count};")
    for number in range(count):
        print(Function(rng).definition(number))


if __name__ == "__main__":
    main()
