// Constant propagation over the scalar registers, with code addresses as values of their own. It
// finds the targets of long branches and calls, VSKIP and indexing modes, and a zero EXEC.
#pragma once

#include "waitcheck/code.h"
#include "waitcheck/register_set.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/UniqueVector.h>

namespace ldsrace::waitcheck {

struct ScalarValue {
  enum class Kind : uint32_t {
    Unknown,
    Constant,
    CodeAddress,       ///< The low half of one of the addresses in set number `payload`.
    CodeAddressHigh,   ///< The high half of any code address.
    ReturnAddress,     ///< The low half of the address that this function was called from.
    NearReturnAddress, ///< It may be computed from that.
  };
  Kind kind = Kind::Unknown;
  uint32_t payload = 0;

  [[nodiscard]] std::optional<uint32_t> constant() const {
    return kind == Kind::Constant ? std::optional(payload) : std::nullopt;
  }
  bool operator==(const ScalarValue&) const = default;
};

/// Numbers sets of code addresses, each in rising order.
using AddressSets = llvm::UniqueVector<std::vector<uint64_t>>;

class ScalarState {
public:
  explicit ScalarState(AddressSets& addressSets) : addressSets(&addressSets) {}

  void execute(const Step& step);
  void forget(const RegisterSet& registers);
  /// Keeps what holds here and in `other`. Returns whether that changed anything.
  bool join(const ScalarState& other);

  /// The code addresses that a register pair may hold. Empty if they are not known.
  [[nodiscard]] llvm::ArrayRef<uint64_t> addressesIn(isa::RegisterRange pair) const;
  /// The address of the instruction that made EXEC zero, if it is.
  [[nodiscard]] std::optional<uint64_t> execZeroSince() const { return execCleared; }

  // For evaluate().
  static ScalarValue unknown() { return {}; }
  static ScalarValue sharedAperture() { return {}; }
  static ScalarValue constant(uint32_t value) { return {ScalarValue::Kind::Constant, value}; }
  [[nodiscard]] ScalarValue read(unsigned number) const {
    return number < values.size() ? values[number] : unknown();
  }
  void write(unsigned number, ScalarValue value) {
    if (number < values.size())
      values[number] = value;
  }
  ScalarValue apply(isa::Operator op, ScalarValue a, ScalarValue b);
  ScalarValue select(ScalarValue condition, ScalarValue ifSet, ScalarValue ifClear);

private:
  ScalarValue either(ScalarValue a, ScalarValue b);
  ScalarValue displaced(ScalarValue address, int32_t distance);
  [[nodiscard]] bool isExecZero() const;

  AddressSets* addressSets;
  std::array<ScalarValue, isa::reg::scalarCount> values;
  std::optional<uint64_t> execCleared;
};

} // namespace ldsrace::waitcheck
