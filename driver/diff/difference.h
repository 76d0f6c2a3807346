// Compares the contents of two buffers, element by element.
#pragma once

#include "driver/diff/buffer.h"

#include <array>
#include <cmath>
#include <functional>
#include <optional>
#include <span>

namespace ldsrace::diff {

/// `Recorded` is real too, in a build that writes a Trace.
enum class Arithmetic : uint8_t {
  Real,
  Scrambled,
  Algebraic,
  Square,
  SmallSquare,
  Cyclic,
  Recorded
};

/// That of a ring is the plugin's mode for it.
inline const char* nameOfArithmetic(Arithmetic arithmetic) {
  constexpr std::array names = {
      "real",         "fpsan",       "fpsan-algebraic", "fpsan-square", "fpsan-small-square",
      "fpsan-cyclic", "fpsan-record"};
  return names.at(static_cast<size_t>(arithmetic));
}

template <typename T>
using Both = std::array<T, 2>;

/// Part of a buffer, live or kept.
struct Contents {
  const Buffer* buffer = nullptr;
  /// Gives the pointers in it a meaning.
  const BufferMap* memory = nullptr;
  Range extent;
  /// The bytes at offsets from the start of `extent`, one range after the other.
  std::function<std::string(std::span<const Range>)> read;
};

struct Difference {
  // Of the first element that differs, or with a Tolerance the worst.
  uint64_t offset = 0; ///< From the start of the extent.
  Both<std::string> element;
  Both<std::string> value;
  std::string type;
  Arithmetic arithmetic = Arithmetic::Real;

  uint64_t count = 0;
  /// Set if all are floats that rounding could have moved: the largest error over the largest
  /// value.
  std::optional<double> roundingError;
  /// The same values stand in other places.
  bool isPermutation = false;
};

/// Lets real numbers differ by their rounding errors.
struct Tolerance {
  struct Element {
    Both<const Buffer*> buffer;
    Both<uint64_t> offset;
    bool isFloat;
    double error; ///< Infinite if only one of the values is finite.
  };

  static Tolerance ofAnything() {
    return {[](const Element&) -> double { return INFINITY; }};
  }

  /// How much of its error an element is forgiven.
  std::function<double(const Element&)> allowance;
  /// What a float may differ by beyond that, as a share of the largest value that differs.
  double share = 0;
};

class BufferComparer {
public:
  BufferComparer(Arithmetic arithmetic, std::optional<Tolerance> tolerance)
      : arithmetic(arithmetic), tolerance(std::move(tolerance)) {}

  /// Looks only at `offsets`, which must be merged. Padding is ignored, and pointers are equal if
  /// they lead to the same place.
  std::optional<Difference> compare(const Both<Contents>& sides, const Ranges& offsets);

  /// Those that differed.
  uint64_t paddingBytes = 0;

private:
  Arithmetic arithmetic;
  std::optional<Tolerance> tolerance;
};

/// Cuts and groups the ranges into amounts that are worth one read.
void forEachBatch(const Ranges& ranges, const std::function<void(std::span<const Range>)>& visit);

} // namespace ldsrace::diff
