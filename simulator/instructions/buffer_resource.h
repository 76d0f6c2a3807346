// The 128-bit descriptor of a buffer (CDNA4 ISA, section 9.1.8).
#pragma once

#include "simulator/exec/wave.h"

namespace ldsrace::sim {

struct BufferResource {
  BufferResource(const Wave& wave, u16 firstRegister)
      : words(loadUnaligned<std::array<u32, 4>>(&wave.scalars[firstRegister])) {}

  u64 base() const { return words[0] | u64{words[1] & 0xffff} << 32; }
  /// With ADD_TID_ENABLE, the data format's bits extend it.
  u32 stride() const {
    return (words[1] >> 16 & 0x3fff) | (addsLaneId() ? (words[3] >> 15 & 15) << 14 : 0);
  }
  bool isSwizzled() const { return words[1] >> 31; }
  /// In bytes, or in strides for an indexed access.
  u32 recordCount() const { return words[2]; }
  bool addsLaneId() const { return words[3] >> 23 & 1; }

  std::array<u32, 4> words;
};

} // namespace ldsrace::sim
