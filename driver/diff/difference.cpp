// Bytes are read in batches and compared as they are. Only a batch that differs is read again, with
// margins that complete the elements at the ends of each range, and looked at by type.
#include "driver/diff/difference.h"

#include "runtime/fpsan/algebraic.h"
#include "runtime/fpsan/cyclic.h"

#include <fmt/format.h>
#include <llvm/ADT/APFloat.h>

#include <cmath>
#include <cstring>

namespace ldsrace::diff {
namespace {

using llvm::APFloat;
using Kind = ValueType::Kind;

constexpr uint64_t batchBytes = 1 << 20;
constexpr uint64_t wordBytes = sizeof(uint64_t);

double valueOf(const llvm::fltSemantics& format, uint64_t bits) {
  APFloat number(format, llvm::APInt(APFloat::getSizeInBits(format), bits));
  bool isInexact = false;
  number.convert(APFloat::IEEEdouble(), APFloat::rmNearestTiesToEven, &isInexact);
  return number.convertToDouble();
}

/// A word of unknown type is taken for an f32 if it has an everyday size as one.
const llvm::fltSemantics* floatFormatOf(const ValueType& type, uint64_t bits) {
  if (type.kind == Kind::Number)
    return type.number->semantics;
  float size = std::abs(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  return type.kind == Kind::Unknown && type.bytes == 4 && size > 1e-12F && size < 1e12F
             ? &APFloat::IEEEsingle()
             : nullptr;
}

double integerOf(const ValueType& type, uint64_t bits) {
  return type.kind == Kind::Number && type.number->least < 0
             ? static_cast<double>(llvm::SignExtend64(bits, 8 * type.bytes))
             : static_cast<double>(bits);
}

double distanceBetween(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b)))
    return 0;
  return std::isnan(a - b) ? INFINITY : std::abs(a - b);
}

/// An input that a kernel only copies keeps its spelling, and one that it computes with does not.
bool haveOneResidue(const ValueType& type, Both<uint64_t> bits, Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::Real || arithmetic == Arithmetic::Recorded ||
      arithmetic == Arithmetic::Scrambled)
    return false;
  auto as = [&]<typename F>(F, const llvm::fltSemantics& format) {
    bool fits = type.kind == Kind::Number
                    ? type.number->semantics == &format
                    : type.kind == Kind::Unknown && type.bytes == 4 && F::bits == 32;
    auto embed = arithmetic == Arithmetic::Square        ? fpsan::Square<F>::embed
                 : arithmetic == Arithmetic::SmallSquare ? fpsan::SmallSquare<F>::embed
                 : arithmetic == Arithmetic::Cyclic      ? fpsan::Cyclic<F>::embed
                                                         : fpsan::Algebraic<F>::embed;
    return fits && F::isFinite(bits[0]) && embed(bits[0]) == embed(bits[1]);
  };
  return as(fpsan::F32(), APFloat::IEEEsingle()) || as(fpsan::F64(), APFloat::IEEEdouble()) ||
         as(fpsan::F16(), APFloat::IEEEhalf()) || as(fpsan::Bf16(), APFloat::BFloat());
}

std::string textOfPointer(uint64_t address, const BufferMap& memory) {
  if (BufferPointer target = memory.find(address))
    return fmt::format("byte {} of {}", address - target->memory.begin, target->description());
  return address == 0 ? "null" : fmt::format("{:#x}", address);
}

std::string textOfNumber(const ValueType& type, uint64_t bits, Arithmetic arithmetic) {
  std::string hexadecimal = fmt::format("{:#0{}x}", bits, 2 + 2 * type.bytes);
  if (const llvm::fltSemantics* format = floatFormatOf(type, bits)) {
    if (arithmetic != Arithmetic::Real)
      return hexadecimal;
    double value = valueOf(*format, bits);
    std::string decimal =
        type.bytes == 8 ? fmt::format("{}", value) : fmt::format("{}", static_cast<float>(value));
    return type.kind == Kind::Number ? fmt::format("{} ({})", decimal, hexadecimal)
                                     : fmt::format("{} ({} as f32)", hexadecimal, decimal);
  }
  if (type.kind == Kind::Number && type.number->least < 0)
    return fmt::format("{} ({})", llvm::SignExtend64(bits, 8 * type.bytes), hexadecimal);
  return fmt::format("{} ({})", bits, hexadecimal);
}

/// Gathers the elements that differ, in rising order.
class Examiner {
public:
  Examiner(const Both<Contents>& sides, Arithmetic arithmetic,
           const std::optional<Tolerance>& tolerance)
      : sides(sides), arithmetic(arithmetic), tolerance(tolerance) {}

  void examine(std::span<const Range> batch) {
    Ranges windows;
    for (Range range : batch)
      windows.push_back({range.begin - std::min(range.begin, wordBytes),
                         std::min(range.end + wordBytes, sides[0].extent.size())});
    bytes = {sides[0].read(windows), sides[1].read(windows)};
    windowStart = 0;
    for (auto [range, around] : llvm::zip(batch, windows)) {
      window = around;
      for (uint64_t offset = std::max(range.begin, examinedUpTo); offset < range.end;)
        offset = bitsAt(offset, 1) ? examineElementAt(offset) : offset + 1;
      windowStart += window.size();
    }
  }

  std::optional<Difference> result() {
    if (difference.count == 0 ||
        (tolerance && areAllFloats && largestError <= tolerance->share * largestValue))
      return std::nullopt;
    difference.arithmetic = arithmetic;
    if (!tolerance && areAllFloats && arithmetic == Arithmetic::Real &&
        largestError <= halfOfDigits * largestValue)
      difference.roundingError = largestError == 0 ? 0 : largestError / largestValue;
    difference.isPermutation = hashSums[0] == hashSums[1];
    return difference;
  }

  uint64_t paddingBytes = 0;

private:
  /// Empty if both sides have the same, or if the window does not hold them.
  [[nodiscard]] std::optional<Both<uint64_t>> bitsAt(uint64_t offset, uint64_t size) const {
    if (offset < window.begin || offset > window.end || size > window.end - offset)
      return std::nullopt;
    Both<uint64_t> bits{};
    for (int side : {0, 1})
      std::memcpy(&bits[side], &bytes[side][windowStart + offset - window.begin], size);
    return bits[0] != bits[1] ? std::optional(bits) : std::nullopt;
  }

  /// Memory that is in no buffer, such as code, has no name that both sides share.
  [[nodiscard]] bool leadToOnePlace(Both<uint64_t> addresses, bool arePointers) const {
    BufferPointer a = sides[0].memory->find(addresses[0]), b = sides[1].memory->find(addresses[1]);
    if (!a || !b)
      return arePointers && !a && !b && addresses[0] != 0 && addresses[1] != 0;
    bool areCounterparts = a->pair != 0 || b->pair != 0
                               ? a->pair == b->pair
                               : a->number == b->number && a->origin == b->origin;
    return areCounterparts && addresses[0] - a->memory.begin == addresses[1] - b->memory.begin;
  }

  Scalar scalarOf(int side, std::string* path = nullptr) const {
    return sides[side].buffer->scalarAt(sides[side].extent.begin + place.offset, path, place.bits);
  }

  /// Returns where to go on.
  uint64_t examineElementAt(uint64_t offset) {
    static const ValueType byte = {.bytes = 1};
    uint64_t base = sides[0].extent.begin;
    Both<uint64_t> first = *bitsAt(offset, 1);
    place = {offset, static_cast<uint8_t>(first[0] ^ first[1])};
    Scalar scalar = scalarOf(0);
    if (scalar.type == nullptr) {
      if (scalarOf(1).type == nullptr) {
        ++paddingBytes;
        return offset + 1;
      }
      scalar = {&byte, base + offset};
    }
    uint64_t word = offset - (base + offset) % wordBytes;
    if (auto addresses = bitsAt(word, wordBytes);
        addresses && leadToOnePlace(*addresses, scalar.type->kind == Kind::Pointer))
      return word + wordBytes;

    uint64_t start = scalar.offset - base;
    std::optional<Both<uint64_t>> bits = bitsAt(start, scalar.type->bytes);
    if (!bits) // The extent cuts it short.
      add(offset, byte, first);
    else if (!haveOneResidue(*scalar.type, *bits, arithmetic))
      add(start, *scalar.type, *bits);
    return examinedUpTo = bits ? start + scalar.type->bytes : offset + 1;
  }

  void add(uint64_t offset, const ValueType& type, Both<uint64_t> bits) {
    const llvm::fltSemantics* format = floatFormatOf(type, bits[bits[0] == 0 ? 1 : 0]);
    auto number = [&](int side) {
      return format != nullptr ? valueOf(*format, bits[side]) : integerOf(type, bits[side]);
    };
    double a = number(0), b = number(1), error = distanceBetween(a, b);
    if (format != nullptr && std::isfinite(a - b)) {
      largestValue = std::max({largestValue, std::abs(a), std::abs(b)});
      halfOfDigits = std::exp2(APFloat::semanticsPrecision(*format) / -2.0);
    }
    if (tolerance) {
      if (format == nullptr)
        error = std::max(error, 1.0); // A double does not hold every integer.
      double allowance =
          tolerance->allowance({{sides[0].buffer, sides[1].buffer},
                                {sides[0].extent.begin + offset, sides[1].extent.begin + offset},
                                format != nullptr,
                                error});
      if (error <= allowance)
        return;
      error -= allowance;
    }

    if (difference.count++ == 0 ||
        (tolerance && areAllFloats && (format == nullptr || error > largestError)))
      describe(offset, type, bits);
    for (int side : {0, 1})
      hashSums[side] += fpsan::mixed(bits[side]);
    areAllFloats &= format != nullptr && std::isfinite(a - b);
    largestError = std::max(largestError, error);
  }

  void describe(uint64_t offset, const ValueType& type, Both<uint64_t> bits) {
    difference.offset = offset;
    difference.type = type.kind == Kind::Number    ? type.number->name()
                      : type.kind == Kind::Pointer ? "pointer"
                                                   : fmt::format("{} bits", 8 * type.bytes);
    for (int side : {0, 1}) {
      difference.element[side].clear();
      scalarOf(side, &difference.element[side]);
      difference.value[side] = type.kind == Kind::Pointer
                                   ? textOfPointer(bits[side], *sides[side].memory)
                                   : textOfNumber(type, bits[side], arithmetic);
    }
  }

  const Both<Contents>& sides;
  const Arithmetic arithmetic;
  const std::optional<Tolerance>& tolerance;
  Both<std::string> bytes;
  Range window;
  uint64_t windowStart = 0; ///< In `bytes`.
  uint64_t examinedUpTo = 0;
  /// The byte at hand, and those of its bits that differ.
  struct {
    uint64_t offset;
    uint8_t bits;
  } place{};

  Difference difference;
  Both<uint64_t> hashSums{};
  bool areAllFloats = true;
  double largestError = 0, largestValue = 0;
  double halfOfDigits = 0;
};

} // namespace

std::optional<Difference> BufferComparer::compare(const Both<Contents>& sides,
                                                  const Ranges& offsets) {
  Examiner examiner(sides, arithmetic, tolerance);
  forEachBatch(offsets, [&](std::span<const Range> batch) {
    if (sides[0].read(batch) != sides[1].read(batch))
      examiner.examine(batch);
  });
  paddingBytes += examiner.paddingBytes;
  return examiner.result();
}

void forEachBatch(const Ranges& ranges, const std::function<void(std::span<const Range>)>& visit) {
  Ranges batch;
  uint64_t bytes = 0;
  for (Range range : ranges)
    for (uint64_t start = range.begin; start < range.end; start += batchBytes) {
      bytes += batch.emplace_back(start, std::min(start + batchBytes, range.end)).size();
      if (bytes >= batchBytes) {
        visit(std::exchange(batch, {}));
        bytes = 0;
      }
    }
  if (!batch.empty())
    visit(batch);
}

} // namespace ldsrace::diff
