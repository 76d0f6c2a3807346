// What the observer works out once for each sim::CodeSpan, and what it remembers there.
#pragma once

#include "runtime/layout.h"
#include "simulator/exec/lanes.h"
#include "simulator/observer.h"
#include "simulator/observers/code.h"

namespace ldsrace::observer {

using runtime::maxWaves;

struct Shape;

/// What `lgkmcnt` counts that may touch LDS. Any wait retires DS operations in order, but only a
/// wait for zero retires `flat_` ones.
enum Queue : uint8_t { DsQueue, FlatQueue };
using PerQueue = sim::Vector<uint32_t, 2>;

/// Names a set of loads that are outstanding; see wait_states.h.
enum class WaitState : uint32_t { Idle, Unknown = UINT32_MAX };

struct Span {
  /// An access that an instruction may make.
  struct LdsSite {
    /// By wave, the shape that its access had last time.
    Shape** guesses = nullptr;
    uint32_t address = 0;
    /// The operations of its queue from this one to the end of the span.
    uint16_t fromEnd = 0;
    /// Grows while its accesses have shapes that are new.
    uint16_t novelty = 0;
    Queue queue = DsQueue;
    /// It shares its guesses with an earlier one whose addresses it repeats, apart from the offset.
    bool repeats = false;
  };

  /// A way through it that has no hazard, and issues no load that is still outstanding.
  struct PlainPassage {
    WaitState before = WaitState::Unknown;
    WaitState after = WaitState::Unknown;
  };

  Span(Code& code, const sim::CodeSpan& key);
  Span(const Span&) = delete;

  /// The vector memory operations that come before that address. `flat_` ones finish in any order,
  /// so they say nothing about others and do not count.
  [[nodiscard]] uint32_t vectorMemoryBefore(uint32_t address) const;

  const sim::CodeSpan* key;
  /// The latest two, which in a loop are its first round and the others.
  std::array<PlainPassage, 2> passages;
  uint32_t vectorMemoryCount = 0;
  /// What the first instruction leaves outstanding. Issue stalls before the counter overflows.
  uint8_t vmcnt = isa::WaitCounts::maxVm;
  /// A wave has arrived at the barrier with which it ends.
  bool hasMetBarrier = false;
  PerQueue issues = 0;
  /// The most that its waits leave outstanding at its end.
  PerQueue mostLeft = {isa::WaitCounts::maxLgkm, INT32_MAX};
  std::vector<LdsSite> ldsSites;
  std::vector<std::array<Shape*, maxWaves>> guesses;
  /// Those that are not skipped, with the registers that they really use.
  std::vector<const Op*> ops;
  /// By wave, the lanes for which its loads may be outstanding.
  std::array<uint64_t, maxWaves> lanes{};

private:
  void findLdsSites();

  std::unique_ptr<Op> indexed;
};

/// For one thread at a time.
class Spans {
public:
  explicit Spans(Code& code) : code(code) {}

  Span& of(const sim::CodeSpan& key);
  /// Null unless `of` has found it lately.
  [[nodiscard]] Span* recent(const sim::CodeSpan& key) const {
    Span* span = bySerial[key.serial % slotCount];
    return span && span->key == &key ? span : nullptr;
  }
  void forgetPassages();

private:
  static constexpr size_t slotCount = 1024;

  Code& code;
  std::unordered_map<const sim::CodeSpan*, Span> all;
  std::array<Span*, slotCount> bySerial{};
};

} // namespace ldsrace::observer
