// One remembered access to one LDS word, and the rule that says when two accesses conflict.
#pragma once

#include <stdint.h>

namespace ldsrace::runtime {

/// Bit 0 says that the access writes, bit 1 that it is atomic.
enum class AccessKind : uint32_t { Read, Write, AtomicRead, AtomicWrite, LoadToLds = 5 };

constexpr bool writes(AccessKind kind) { return (static_cast<uint32_t>(kind) & 1) != 0; }
constexpr bool isAtomic(AccessKind kind) { return (static_cast<uint32_t>(kind) & 2) != 0; }

constexpr const char* actionOf(AccessKind kind) {
  switch (kind) {
  case AccessKind::Read:
    return "read";
  case AccessKind::Write:
    return "write";
  case AccessKind::AtomicRead:
    return "atomic read";
  case AccessKind::AtomicWrite:
    return "atomic write";
  case AccessKind::LoadToLds:
    break;
  }
  return "asynchronous write";
}

constexpr bool kindsConflict(AccessKind one, AccessKind other) {
  return (writes(one) || writes(other)) && !(isAtomic(one) && isAtomic(other));
}

inline constexpr uint32_t siteBits = 21;
inline constexpr uint32_t timeBits = 26;

///  63      38 37  32 31  28 27  24 23  21 20     0
/// |   time   | lane | wave | bytes | kind |  site  |
///
/// `bytes` has a bit for each byte of the word. For a load to LDS, `time` is the load's place among
/// its wave's vector memory operations; for any other access it is the wave's clock.
class Cell {
public:
  constexpr explicit Cell(uint64_t bits)
      : low(static_cast<uint32_t>(bits)), high(static_cast<uint32_t>(bits >> 32)) {}
  constexpr Cell(uint32_t site, AccessKind kind, uint32_t wave, uint32_t lane, uint32_t time)
      : low(site | static_cast<uint32_t>(kind) << siteBits | wave << 28), high(lane | time << 6) {}

  [[nodiscard]] constexpr Cell withBytes(uint32_t mask) const { return Cell(bits() | mask << 24); }

  [[nodiscard]] constexpr uint64_t bits() const { return uint64_t{high} << 32 | low; }
  [[nodiscard]] constexpr uint32_t site() const { return low & ((1U << siteBits) - 1); }
  [[nodiscard]] constexpr AccessKind kind() const { return AccessKind(low >> siteBits & 7); }
  [[nodiscard]] constexpr uint32_t bytes() const { return low >> 24 & 15; }
  [[nodiscard]] constexpr uint32_t wave() const { return low >> 28; }
  [[nodiscard]] constexpr uint32_t lane() const { return high & 63; }
  [[nodiscard]] constexpr uint32_t time() const { return high >> 6; }
  [[nodiscard]] constexpr bool isLoadToLds() const { return kind() == AccessKind::LoadToLds; }

  /// Same site, kind and bytes: whatever conflicts with one conflicts with the other.
  [[nodiscard]] constexpr bool isTwinOf(Cell other) const { return (low ^ other.low) << 4 == 0; }

  /// The two race unless something orders them.
  [[nodiscard]] constexpr bool conflictsWith(Cell other) const {
    return (bytes() & other.bytes()) != 0 && kindsConflict(kind(), other.kind());
  }

  /// A wave's DS operations execute in order, and so do its loads to LDS; but a DS operation can
  /// overtake a load to LDS.
  [[nodiscard]] constexpr bool precedesInOwnWave(Cell later) const {
    return wave() == later.wave() && (!isLoadToLds() || later.isLoadToLds());
  }

private:
  uint32_t low, high;
};

} // namespace ldsrace::runtime
