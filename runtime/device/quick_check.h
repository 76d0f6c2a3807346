// The usual case of the race check: only barriers order the waves, and no other access has touched
// the word since the last one. It is the first round of AccessCheck::insert, without the registers
// that the rest needs. Where it gives up, the full check starts over, and finds its work as a twin.
#pragma once

#include "runtime/device/shadow.h"

namespace ldsrace::runtime {

/// Returns whether the calling lane's access needs no more. `isIntact(offset, address, bits)` says
/// whether those bits of the word at `address` are still what a store put there.
template <typename IsIntact>
bool checkQuickly(const Wave& wave, Cell access, uint32_t address, uint32_t bytes,
                  IsIntact isIntact) {
  uint32_t inWord = address % 4;
  if (address >= wave.quickBytes || bytes - 1 >= wave.quickBytes - address ||
      (inWord + bytes > 4 && (address | bytes) % 4 != 0))
    return false;
  uint32_t width = smaller(bytes, 4);
  Cell mine = access.withBytes(((1U << width) - 1) << inWord);
  uint32_t bits = ~0U >> (32 - 8 * width) << 8 * inWord;

  bool isDone = true;
  uint32_t offset = 0;
#pragma nounroll
  do {
    uint64_t& cell = firstCellOf(wave, (address + offset) / 4);
    Cell seen(target::Workgroup::load(cell));
    isDone &= isIntact(offset, address + offset, bits);
    if (seen.time() < mine.time()) {
      Cell old(target::Workgroup::compareAndSwap(cell, seen.bits(), mine.bits()));
      seen = old.bits() == seen.bits() ? mine : old;
    }
    isDone &= seen.isTwinOf(mine) && seen.wave() == mine.wave();
    offset += 4;
  } while (offset < bytes);
  return isDone;
}

} // namespace ldsrace::runtime
