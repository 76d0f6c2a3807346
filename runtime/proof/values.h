// What is known of one register in all threads of a workgroup: a range for each thread.
#pragma once

#include "runtime/proof/program.h"
#include "runtime/proof/range.h"

#include <bitset>
#include <deque>
#include <map>
#include <string_view>
#include <unordered_map>

namespace ldsrace::proof {

inline constexpr uint32_t maxThreads = 1024;
using Threads = std::bitset<maxThreads>;

struct Value {
  std::vector<Range> ranges; ///< One for each thread, or one for all.
  Range bounds;              ///< Of all threads.
  bool isExact = false;      ///< In each thread.
  /// All threads have the same number, even if it is not known.
  bool isUniform = false;

  [[nodiscard]] Range operator[](uint32_t thread) const {
    return ranges[ranges.size() == 1 ? 0 : thread];
  }
};

/// Thrown when a proof has taken too long, or cannot go on.
struct NoProof {};

/// Bounds the time and the memory of a proof.
class Fuel {
public:
  explicit Fuel(uint64_t amount) : left(amount) {}
  void burn(uint64_t amount) {
    if (amount > left)
      throw NoProof();
    left -= amount;
  }

private:
  uint64_t left;
};

/// Values never change, and an operation on the same values gives the same id without being done
/// again. So the rounds of a loop that repeat cost next to nothing. Two unknown numbers with the
/// same id need not be equal.
class ValueTable {
public:
  using Id = uint32_t;

  ValueTable(uint32_t threadCount, uint32_t waveSize, Fuel& fuel);

  const Value& operator[](Id id) const { return values[id]; }

  Id inAllThreads(Range range, bool isUniform);
  Id inEachThread(std::vector<Range> ranges) { return add(std::move(ranges), false); }
  Id apply(const Operation& operation, std::array<Id, 3> operands);
  /// `active` are the threads that may be executing it, or, if `isCertain`, those that are.
  Id firstLane(Id id, const Threads& active, bool isCertain);
  /// For threads that come to one place from two sides; a thread may be on both.
  Id merge(Id one, const Threads& withOne, Id other, const Threads& withOther);
  /// The first id that had the same contents.
  Id canonical(Id id);

  /// The threads in which a condition may be false, and those in which it may be true.
  const std::array<Threads, 2>& outcomes(Id condition);

private:
  Id add(std::vector<Range> ranges, bool isUniform);
  Id compute(const Operation& operation, std::array<Id, 3> operands);
  template <typename Function>
  Id map(std::array<Id, 3> operands, Function function);

  uint32_t threadCount;
  uint32_t waveSize;
  Fuel& fuel;
  std::deque<Value> values;
  std::map<std::pair<uint64_t, std::array<Id, 3>>, Id> results;
  std::array<std::unordered_map<std::string_view, Id>, 2> byContents; ///< By uniformity.
  std::unordered_map<Id, Id> canonicalIds;
  std::unordered_map<Id, std::array<Threads, 2>> knownOutcomes;
};

} // namespace ldsrace::proof
