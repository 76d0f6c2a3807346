// What is known of scalar registers whose values are not: bounds on their differences, and the
// residues of those differences. A loop that leaves when its counter reaches its limit thereby
// passes the counter's residue on to the limit. A variable is an integer of any size whose low 32
// bits are the register's, so a sum never overflows: only a comparison has to ask which it is.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cstdint>

namespace ldsrace::waitcheck {

/// A scalar register plus a constant.
struct Term {
  /// Stands for a register that always holds zero.
  static constexpr uint8_t zero = UINT8_MAX;

  uint8_t variable = zero;
  int64_t offset = 0;

  [[nodiscard]] bool isConstant() const { return variable == zero; }
  [[nodiscard]] Term plus(int64_t more) const { return {variable, offset + more}; }
  bool operator==(const Term&) const = default;
};

constexpr int64_t wordValues = int64_t{1} << 32;

struct Interval {
  static constexpr int64_t infinity = int64_t{1} << 40;

  int64_t low = -infinity;
  int64_t high = infinity;

  /// The numbers that 32 bits stand for, if the least is this.
  static Interval ofWords(int64_t least) { return {least, least + wordValues - 1}; }

  [[nodiscard]] int64_t width() const { return high - low; }
  [[nodiscard]] bool contains(Interval other) const {
    return low <= other.low && other.high <= high;
  }
};

class Relations {
public:
  /// The values of a - b.
  [[nodiscard]] Interval difference(Term a, Term b = {}) const;
  /// An interval that holds a - b but for some multiple of `modulus`.
  [[nodiscard]] Interval residue(Term a, Term b, uint32_t modulus) const;

  /// Whether the bounds of some difference hold no number with its residue.
  [[nodiscard]] bool contradictsResidue() const;

  void assumeAtMost(Term a, Term b);
  void assumeWithin(Term term, Interval values);
  void assumeResidue(uint8_t variable, Interval values, uint32_t modulus);
  void assign(uint8_t variable, Term value);
  void forget(uint8_t variable);
  /// Keeps only what holds whichever integer stands for the variable's bits.
  void forgetHighBits(uint8_t variable);

  /// Forgets each variable whose modulus is zero, and keeps residues by the moduli of the others.
  /// Equal knowledge then compares equal.
  void keepOnly(llvm::function_ref<uint32_t(uint8_t variable)> modulusOf);

  [[nodiscard]] bool hasResiduesOf(const Relations& other) const {
    return residues == other.residues;
  }
  /// Drops the bounds that do not hold in `other`, or moves them out to the end of a type.
  void widenBy(const Relations& other);

  bool operator==(const Relations&) const = default;

private:
  /// a - b <= most
  struct Bound {
    uint8_t a;
    uint8_t b;
    int64_t most;

    bool operator==(const Bound&) const = default;
  };

  /// a - b is from low to low + width, but for some multiple of the modulus.
  struct Residue {
    uint8_t a;
    uint8_t b;
    uint32_t modulus;
    int64_t low;
    int64_t width;

    bool operator==(const Residue&) const = default;
  };

  [[nodiscard]] int64_t most(uint8_t a, uint8_t b) const;
  void tighten(Bound bound);

  /// In order, with those that follow from two others spelt out.
  llvm::SmallVector<Bound, 12> bounds;
  llvm::SmallVector<Residue, 2> residues;
};

} // namespace ldsrace::waitcheck
