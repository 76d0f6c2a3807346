// Finds what the host changes in the kernels' memory between two launches, whether by copies, by
// fills or in place.
#pragma once

#include "runtime/capture/memory_reader.h"

#include <optional>

namespace ldsrace::capture {

class HostWrites {
public:
  explicit HostWrites(MemoryReader& memory) : memory(memory) {}

  [[nodiscard]] bool isWatching() const { return before.has_value(); }
  void watchFromNow(const Ranges& buffers) { before = memory.snapshot(buffers); }
  /// It counts as having held zeros.
  void add(Range buffer);
  void forget(uint64_t buffer);
  /// What a copy between two buffers only moves is no change.
  void followCopy(uint64_t to, Range from);
  [[nodiscard]] Ranges changes() const { return memory.changesSince(*before); }

private:
  /// Null unless they lie in one buffer.
  char* bytesOf(Range range);

  MemoryReader& memory;
  std::optional<MemoryReader::Snapshot> before;
};

} // namespace ldsrace::capture
