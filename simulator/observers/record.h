// What the observer notes down while waves run, to be checked at the next barrier.
#pragma once

#include "runtime/cell.h"
#include "simulator/observers/shapes.h"
#include "simulator/observers/span.h"

namespace ldsrace::observer {

using runtime::AccessKind;

/// One event of one wave.
struct Record {
  enum class Type : uint8_t {
    Access,
    /// An access that was outstanding at the last barrier.
    Carried,
    /// The wave has issued `position` vector memory operations.
    Issued,
    /// Those before `position` have retired.
    Retired,
    // Global memory that may be a flag: `start` bytes from the address `position`.
    GlobalRead,
    GlobalWrite,
    /// It may be part of a fence.
    CacheControl,
  };

  [[nodiscard]] bool touchesLds() const { return type <= Type::Carried; }
  [[nodiscard]] uint32_t end() const { return start + shape->extent; }
  [[nodiscard]] uint32_t addressOf(unsigned lane) const { return start + shape->offsets[lane]; }

  Shape* shape = nullptr;
  /// For a load to LDS, its place among its wave's vector memory operations. For any other access,
  /// the number of the wave's step; once it is carried, the `lgkmcnt` that would have retired it.
  uint64_t position = 0;
  uint32_t start = 0;
  uint32_t site = 0;
  /// Its place among the operations of its queue, unless it is a load to LDS.
  uint32_t number = 0;
  AccessKind kind : 8 = AccessKind::Read;
  Type type = Type::Access;
  uint8_t wave = 0;
  /// Which of an instruction's two addresses this is.
  uint8_t part : 1 = 0;
  /// Its scope bits say that it is volatile, or else atomic at system scope.
  bool isVolatile : 1 = false;
  /// As in sim::LdsAccess.
  bool swaps : 1 = false;
  Queue queue : 1 = DsQueue;
};

/// A vector that can be added to without a test for room, and so without a call in the usual path.
class Records {
public:
  Records() = default;
  Records(const Records&) = delete;

  Record* begin() { return storage.data(); }
  Record* end() { return next; }
  Record& back() { return next[-1]; }
  [[nodiscard]] size_t size() const { return next - storage.data(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  [[nodiscard]] bool hasRoomFor(ptrdiff_t count) const {
    return std::to_address(storage.end()) - next >= count;
  }
  LDSRACE_INLINE Record& addInRoom(const Record& record) { return *next++ = record; }
  LDSRACE_INLINE Record& add(const Record& record) {
    if (!hasRoomFor(1)) [[unlikely]]
      grow();
    return addInRoom(record);
  }
  void dropLast() { --next; }
  void clear() { next = storage.data(); }

private:
  [[gnu::noinline]] void grow() {
    const size_t used = size();
    storage.resize(2 * used + 64);
    next = &storage[used];
  }

  std::vector<Record> storage;
  Record* next = nullptr;
};

/// LDS in at most 64 equal parts, so that a set of them is one word.
class Granules {
public:
  explicit Granules(uint32_t ldsBytes = 0) : shift(std::bit_width((ldsBytes + overhang) / 64)) {}

  [[nodiscard]] uint64_t of(const Record& record) const {
    return (uint64_t{2} << ((record.end() - 1) >> shift)) -
           (uint64_t{1} << (record.start >> shift));
  }

  /// How far an access that begins in range can reach beyond it.
  static constexpr uint32_t overhang = 16;

private:
  unsigned shift;
};

} // namespace ldsrace::observer
