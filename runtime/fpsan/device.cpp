// FPSan's device runtime, which the plugin embeds as bitcode. Its functions are named
// __ldsrace_VARIANT_FORMAT_OPERATION.

#include "runtime/fpsan/operations.h"
#include "runtime/fpsan/tracing.h"

using namespace ldsrace::fpsan;

namespace {

constexpr uint32_t laneCount = 64;

template <typename Word>
Word fromLane(uint32_t lane, Word value) {
  auto part = [&](unsigned shift) -> uint64_t {
    return static_cast<uint32_t>(__builtin_amdgcn_ds_bpermute(4 * lane, uint64_t{value} >> shift));
  };
  return sizeof(Word) == 8 ? part(0) | part(32) << 32 : part(0);
}

/// An MFMA instruction (CDNA4 ISA, chapter 7) for `blocks` matrices of `size` rows and columns. It
/// overwrites all three operands. The rows of all blocks are counted through. Each run of that many
/// lanes holds some k of every row of A, and the same k of every column of B; which k does not
/// matter here.
template <typename Ring, typename Word>
uint32_t multiplyMatrices(Word* a, Word* b, Word* c, uint32_t size, uint32_t blocks,
                          uint32_t inputsPerLane) {
  uint32_t lane = __builtin_amdgcn_mbcnt_hi(~0U, __builtin_amdgcn_mbcnt_lo(~0U, 0));
  for (uint32_t k = 0; k < inputsPerLane; ++k) {
    a[k] = Ring::embed(a[k]);
    b[k] = Ring::embed(b[k]);
  }
  uint32_t rows = size * blocks, group = lane / size;
  for (uint32_t index = 0; index < rows * size / laneCount; ++index) {
    uint32_t row = sizeof(Word) == 4 ? (index / 4 * (laneCount / size) + group) * 4 + index % 4
                   : blocks == 1     ? 4 * index + group
                                     : 4 * (group % 4) + group / 4;
    uint32_t column = row / size * size + lane % size;
    Word sum = Ring::embed(c[index]);
    for (uint32_t k = 0; k < inputsPerLane; ++k)
      for (uint32_t first = 0; first < laneCount; first += rows)
        sum = Ring::add(
            sum, Ring::multiply(fromLane(first + row, a[k]), fromLane(first + column, b[k])));
    c[index] = Ring::extract(sum);
  }
  // The real instruction also works on lanes that are switched off, which this cannot.
  return __builtin_amdgcn_ballot_w64(true) != ~uint64_t{0};
}

template <typename Ring, typename Word>
uint32_t relationOf(Word a, Word b, Trace* trace, uint32_t site, Decision::Kind kind) {
  using O = Operations<Ring>;
  return decide(trace, site, kind, O::compare(a, b), [&] {
    return static_cast<int32_t>(O::digest(a) >> 33) - static_cast<int32_t>(O::digest(b) >> 33);
  });
}

/// `own` is the ring's choice, which also settles what the real run left open. `wanted` is how the
/// result relates to the other operand.
template <typename Ring, typename Word>
Word extremeOf(Word a, Word b, Word own, Relation wanted, Trace* trace, uint32_t site) {
  uint32_t relation = relationOf<Ring>(a, b, trace, site, Decision::Kind::Order);
  return (relation & (Less | Greater)) == 0 ? own : relation == wanted ? a : b;
}

/// The sign bit, as the real run had it.
template <typename Ring, typename Word>
Word signOf(Word x, Trace* trace, uint32_t site) {
  uint32_t relation = relationOf<Ring>(x, Word{0}, trace, site, Decision::Kind::Order);
  return relation == Less ? Ring::F::signBit : relation == Greater ? 0 : x & Ring::F::signBit;
}

/// A 16-bit result is a whole number, and nearly always larger than an input.
template <typename Ring, typename Word>
Word keyedIfNarrow(Word x, Trace* trace) {
  using F = Ring::F;
  constexpr Word thirtyTwo = F::one + (Word{5} << F::fractionBits);
  if (F::bits > 16 || trace == nullptr || trace->run.keys.ofNarrow == 0 ||
      (x & F::magnitudeMask) < thirtyTwo)
    return x;
  return Ring::extract(Ring::multiply(Ring::embed(x), trace->run.keys.ofNarrow + 1));
}

/// Before a conversion to 16 bits. While operands are recorded, it is to keep what exp looks at.
template <typename Ring, typename Word>
Word keyedForNarrowing(Word x, Traces* traces) {
  if (traces == nullptr || traces->ofOperands.run.mode != Trace::Mode::Record)
    return x;
  Word element = Ring::embed(x);
  return element < Ring::modulus ? Ring::extract(element % cyclicOrder) : x;
}

template <typename Ring, typename Word>
__attribute__((noinline)) Word keyedOperandOfExp(Word x, Traces* traces) {
  if (traces == nullptr)
    return x;
  Trace::Run& run = traces->ofPath.run;
  addShared(run.operands, Operations<Ring>::digest(keyedIfNarrow<Ring>(x, &traces->ofPath)));
  Word element = Ring::embed(x);
  if (element >= Ring::modulus)
    return x;
  if (run.keys.operands == Trace::Operands::Hashed)
    element = mixed(element % cyclicPrime) % cyclicOrder;
  element = decide(&traces->ofOperands, 0, Decision::Kind::Value, element, [] { return 0; });
  return Ring::extract(Ring::multiply(element, run.keys.ofExp + 1));
}

} // namespace

extern "C" uint32_t __ldsrace_decide(uint32_t own, uint64_t operands, Trace* trace, uint32_t site,
                                     uint32_t kind) {
  return decide(trace, site, static_cast<Decision::Kind>(kind), own,
                [&] { return static_cast<int32_t>(mixed(operands) >> 33); });
}

extern "C" void __ldsrace_addToPath(Trace* trace, uint64_t way) { addToPath(trace, way); }

extern "C" void __ldsrace_note(uint32_t* variable, uint32_t condition) {
  if (condition != 0)
    *variable = 1;
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define NAME(Ring, F, operation) __ldsrace_##Ring##_##F##_##operation
#define ENTRY(Ring, F, operation) extern "C" F::Word NAME(Ring, F, operation)
#define UNARY(Ring, F, name)                                                                       \
  ENTRY(Ring, F, name)(F::Word x) { return Operations<Ring<F>>::name(x); }
#define BINARY(Ring, F, name)                                                                      \
  ENTRY(Ring, F, name)(F::Word a, F::Word b) { return Operations<Ring<F>>::name(a, b); }
#define TERNARY(Ring, F, name)                                                                     \
  ENTRY(Ring, F, name)(F::Word a, F::Word b, F::Word c) {                                          \
    return Operations<Ring<F>>::name(a, b, c);                                                     \
  }
#define CONVERSION(Ring, From, To)                                                                 \
  extern "C" To::Word NAME(Ring, From, to##To)(From::Word x) {                                     \
    return Ring<To>::converted<From>(x);                                                           \
  }

// clang-format off
#define MATRIX(Ring, F)                                                                            \
  extern "C" uint32_t NAME(Ring, F, matrix)(F::Word* a, F::Word* b, F::Word* c, uint32_t size,     \
                                            uint32_t blocks, uint32_t inputsPerLane) {             \
    return multiplyMatrices<Ring<F>>(a, b, c, size, blocks, inputsPerLane);                        \
  }

#define EXTREME(Ring, F, name, wanted)                                                             \
  ENTRY(Ring, F, name)(F::Word a, F::Word b, Trace* trace, uint32_t site) {                        \
    return extremeOf<Ring<F>>(a, b, Operations<Ring<F>>::name(a, b), wanted, trace, site);         \
  }

#define CHOICES(Ring, F)                                                                           \
  EXTREME(Ring, F, minimum, Less) EXTREME(Ring, F, maximum, Greater)                               \
  ENTRY(Ring, F, compare)(F::Word a, F::Word b, Trace* trace, uint32_t site, uint32_t kind) {      \
    return relationOf<Ring<F>>(a, b, trace, site, static_cast<Decision::Kind>(kind));              \
  }                                                                                                \
  ENTRY(Ring, F, sign)(F::Word x, Trace* trace, uint32_t site) {                                   \
    return signOf<Ring<F>>(x, trace, site);                                                        \
  }                                                                                                \
  extern "C" uint64_t NAME(Ring, F, digest)(F::Word x) { return Operations<Ring<F>>::digest(x); }

#define KEYED(Ring, F)                                                                             \
  ENTRY(Ring, F, narrow)(F::Word x, Trace* trace) { return keyedIfNarrow<Ring<F>>(x, trace); }     \
  ENTRY(Ring, F, wide)(F::Word x, Traces* traces) { return keyedForNarrowing<Ring<F>>(x, traces); }\
  ENTRY(Ring, F, keyed)(F::Word x, Traces* traces) { return keyedOperandOfExp<Ring<F>>(x, traces); }\
  ENTRY(Ring, F, divisor)(F::Word x) {                                                             \
    F::Word element = Ring<F>::embed(x);                                                           \
    return Ring<F>::isZeroDivisor(element) ? Ring<F>::extract(Ring<F>::invertible(element)) : x;   \
  }

#define FORMAT(Ring, F)                                                                            \
  BINARY(Ring, F, add) BINARY(Ring, F, subtract) BINARY(Ring, F, multiply)                         \
  UNARY(Ring, F, negate) UNARY(Ring, F, reciprocal) UNARY(Ring, F, sqrt) UNARY(Ring, F, exp2)      \
  UNARY(Ring, F, sin) UNARY(Ring, F, cos) UNARY(Ring, F, standIn)                                  \
  CONVERSION(Ring, F, F16) CONVERSION(Ring, F, Bf16) CONVERSION(Ring, F, F32)                      \
  CONVERSION(Ring, F, F64)                                                                         \
  TERNARY(Ring, F, fma) TERNARY(Ring, F, wholePower)                                               \
  ENTRY(Ring, F, opaque)(F::Word x, uint64_t key) { return Operations<Ring<F>>::opaque(x, key); }

#define ZERO_DIVISOR(Ring, F)                                                                      \
  ENTRY(Ring, F, isZeroDivisor)(F::Word x) { return Ring<F>::isZeroDivisor(Ring<F>::embed(x)); }

#define EACH_FORMAT(DEFINE, Ring)                                                                  \
  DEFINE(Ring, F16) DEFINE(Ring, Bf16) DEFINE(Ring, F32) DEFINE(Ring, F64)

#define VARIANT(Ring)                                                                              \
  EACH_FORMAT(FORMAT, Ring) EACH_FORMAT(CHOICES, Ring) MATRIX(Ring, F32) MATRIX(Ring, F64)
// NOLINTEND(bugprone-macro-parentheses)

VARIANT(Scrambled)
VARIANT(Algebraic)
VARIANT(Square) EACH_FORMAT(ZERO_DIVISOR, Square)
VARIANT(SmallSquare) EACH_FORMAT(ZERO_DIVISOR, SmallSquare)
VARIANT(Cyclic) EACH_FORMAT(ZERO_DIVISOR, Cyclic) EACH_FORMAT(KEYED, Cyclic)
EACH_FORMAT(CHOICES, Real)
    // clang-format on
