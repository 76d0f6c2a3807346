// The memory of a captured program, and what its kernels have taken it for.
#pragma once

#include "driver/diff/value_type.h"
#include "runtime/capture/ranges.h"

#include <map>
#include <memory>

namespace ldsrace::diff {

using capture::Range;
using capture::Ranges;

struct Buffer {
  /// How the bytes from some offset on are seen: through a pointer argument, or as a variable.
  struct View {
    std::string name;
    const ValueType* type = &ValueType::unknown();
    bool isPointer = true;
  };

  /// Appends the scalar's name, as in `out[7].x`, to `path` if that is given.
  [[nodiscard]] Scalar scalarAt(uint64_t offset, std::string* path = nullptr,
                                uint8_t bits = everyBit) const;
  /// Such as `allocation 2 (hipMalloc, 4096 bytes)`.
  [[nodiscard]] std::string description() const;

  Range memory;
  /// Counts allocations from 1, and is 0 for a variable.
  uint64_t number = 0;
  /// The function that allocated it, or a variable's symbol.
  std::string origin;
  /// Counts the earlier variables with this symbol, in other units or on other devices.
  uint64_t namesakes = 0;
  /// By offset, from the last launch that was given pointers into the buffer.
  std::map<uint64_t, View> views;
  bool isFreed = false;
  /// The host can read it unseen: it is managed or pinned, or a graph copies from it.
  bool isExposed = false;
  /// Counts the earlier exposed buffers of its size.
  uint64_t exposedPeers = 0;
  /// A graph may copy it to the host, or read it in a host node, between any two kernels.
  bool isReadByGraph = false;
  /// A copy brought it the contents of device memory, and the driver did not look at those.
  bool isCopyTarget = false;
  /// The host may have looked at it since a kernel last wrote it.
  bool mayBeRead = false;
  /// Equal, and not 0, for the two buffers that stand for each other in two programs.
  uint64_t pair = 0;
};

using BufferPointer = std::shared_ptr<Buffer>;

class BufferMap {
public:
  /// Replaces whatever it overlaps.
  void add(const BufferPointer& buffer);
  /// The buffer, freed or not, that `address` points into or just past. Null if there is none.
  [[nodiscard]] BufferPointer find(uint64_t address) const;
  /// The live buffer with the number or the symbol of `other`. Null if there is none.
  [[nodiscard]] BufferPointer findNamesake(const Buffer& other) const;
  /// The live buffers that `memory` reaches, with the offsets of those bytes.
  [[nodiscard]] std::vector<std::pair<BufferPointer, Range>> split(Range memory) const;

private:
  using Name = std::tuple<uint64_t, std::string, uint64_t>;
  static Name nameOf(const Buffer& buffer);

  std::map<uint64_t, BufferPointer> byEnd;
  std::map<Name, BufferPointer> byName;
};

} // namespace ldsrace::diff
