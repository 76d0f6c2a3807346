// What a host does once it may have seen its kernels' results. Under FPSan those are ring elements,
// so a host that looks at them can choose other pointers or numbers than it really would.
#pragma once

#include "driver/diff/buffer.h"

#include <span>

namespace ldsrace::diff {

class HostChoices {
public:
  /// `memory` gives the pointers among the bytes a meaning that holds in every run.
  void addArguments(std::string_view bytes, const BufferMap& memory);
  /// Before the launch, the host changed these `offsets` of a buffer, which now has the `contents`.
  void addWrite(uint64_t launch, const Buffer& buffer, std::string_view contents,
                const Ranges& offsets, const BufferMap& memory);
  /// `target` is 0 if it lies in no buffer.
  void addCopy(Range source, uint64_t target, const BufferMap& memory);

  /// Whether all launches were given the same as in the other run of the program.
  [[nodiscard]] bool hasInputsOf(const HostChoices& other) const;
  /// Whether the same copies were made, including those after the last launch.
  [[nodiscard]] bool hasCopiesOf(const HostChoices& other) const { return copies == other.copies; }

private:
  /// Either hash will do. A write of what was there already is no change, and in a buffer that was
  /// only partly written, the rest may be results.
  struct Write {
    uint64_t ofChanges, ofContents;
  };

  uint64_t arguments = 0, copies = 0;
  /// By launch and buffer.
  std::map<std::pair<uint64_t, uint64_t>, Write> writes;
};

} // namespace ldsrace::diff
