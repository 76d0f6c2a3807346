// Memory that `ldsrace diff` shares with the kernels of one program. A run with real floats records
// in it how each comparison came out, and a run in a ring follows that, and so takes the real path.
#pragma once

#include <stdint.h>

namespace ldsrace::fpsan {

/// The bits of LLVM's floating-point predicates.
enum Relation : uint32_t { Equal = 1, Greater = 2, Less = 4, Unordered = 8 };

/// An outcome that depends on the values of floats.
struct Decision {
  enum class Kind : uint8_t {
    Order,    ///< A Relation.
    Equality, ///< A Relation, of which it only matters whether it is Equal.
    Value,    ///< Any word, such as the result of a conversion.
    Bits,     ///< Part of a float, which the program may join to the rest of a ring element.
  };

  /// The same thread's next one, or 0.
  uint32_t next;
  /// Of the site and the thread.
  uint16_t tag;
  Kind kind;
  /// The driver chose the answer, and a new recording keeps it.
  bool isImposed : 1;
  bool wasAsked : 1;
  uint32_t answer;
  /// A hash of the ring elements that were looked at. For a Relation it is a difference of two
  /// hashes, so that swapping the operands negates it.
  int32_t question;
};

struct Trace {
  enum class Mode : uint32_t { Free, Record, Follow };
  static constexpr uint32_t capacity = 1 << 26;
  /// Threads that do not run at the same time may share one.
  static constexpr uint32_t slots = 1 << 22;

  /// Where exp, sin and cos get their operands in the cyclic ring.
  enum class Operands : uint32_t {
    Own,
    /// From a hash. The functions lose their laws, and see what another of them or 16 bits gave.
    Hashed,
    /// From an earlier run, in which narrowing kept the part of the ring that they look at.
    Replayed,
  };

  /// They vary the cyclic ring.
  struct Keys {
    /// One more than this multiplies the operands of exp, sin and cos.
    uint32_t ofExp;
    /// Likewise the 16-bit results that are widened, or given to those functions.
    uint32_t ofNarrow;
    Operands operands;
  };

  /// What holds for one run.
  struct Run {
    /// The last decision of each slot. It comes first, so that it fills whole pages.
    uint32_t cursors[slots];
    /// Sums of hashes: of the ways that threads went, and of what exp, sin and cos were given.
    uint64_t path, operands;
    Mode mode;
    Keys keys;
    /// A thread came to a decision that was not recorded, or that there was no room for.
    uint32_t hasStrayed;
  } run;

  uint32_t count;
  uint32_t firsts[slots];
  /// From 1.
  Decision decisions[capacity];
};

/// All that is shared.
struct Traces {
  Trace ofPath;
  /// Holds Trace::Operands::Replayed, as decisions.
  Trace ofOperands;
};

} // namespace ldsrace::fpsan
