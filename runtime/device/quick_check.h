// The usual case of the race check: only barriers order the waves, the word has had few accesses
// since the last one, and none of them conflicts. It is AccessCheck::insert without the registers
// that reports and long chains need. It gives up before it records past a conflict, so the full
// check can start over.
#pragma once

#include "runtime/device/shadow.h"

namespace ldsrace::runtime {

inline bool recordQuickly(const Wave& wave, uint32_t word, Cell mine) {
  uint64_t cell = uint64_t(&firstCellOf(wave, word));
  bool passedTwin = false;
#pragma unroll
  for (uint32_t passed = 0; passed <= Node::cellCount; ++passed) {
    Cell seen(target::Workgroup::load(global<uint64_t>(cell)));
    if (seen.time() < mine.time()) {
      Cell old(target::Workgroup::compareAndSwap(global<uint64_t>(cell), seen.bits(), mine.bits()));
      seen = old.bits() == seen.bits() ? mine : old;
    }
    bool isOwn = seen.wave() == mine.wave();
    if (seen.isTwinOf(mine) && (isOwn || passedTwin))
      return true;
    if (!isOwn && seen.conflictsWith(mine))
      return false;
    passedTwin |= seen.isTwinOf(mine);
    cell = wave.nodes + word * uint32_t{sizeof(Node)} + passed * sizeof(uint64_t);
  }
  return false;
}

/// Returns whether the calling lane's access needs no more. `isIntact(offset, address, bits)` says
/// whether those bits of the word at `address` are still what a store put there.
template <typename IsIntact>
bool checkQuickly(const Wave& wave, Cell access, uint32_t address, uint32_t bytes,
                  IsIntact isIntact) {
  uint32_t inWord = address % 4;
  uint32_t room = wave.quickBytes - smaller(address, wave.quickBytes);
  if (bytes - 1 >= room || (inWord + bytes > 4 && (address | bytes) % 4 != 0))
    return false;
  uint32_t width = smaller(bytes, 4);
  Cell mine = access.withBytes(((1U << width) - 1) << inWord);
  uint32_t bits = ~0U >> (32 - 8 * width) << 8 * inWord;

  auto checkWord = [&](uint32_t offset) {
    bool wasIntact = isIntact(offset, address + offset, bits);
    return recordQuickly(wave, (address + offset) / 4, mine) && wasIntact;
  };
  // Most accesses are to one word, and should not pay for a loop.
  bool isDone = checkWord(0);
#pragma nounroll
  for (uint32_t offset = 4; offset < bytes; offset += 4)
    isDone &= checkWord(offset);
  return isDone;
}

} // namespace ldsrace::runtime
