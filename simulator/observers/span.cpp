#include "simulator/observers/span.h"

namespace ldsrace::observer {

Span::Span(Code& code, const sim::CodeSpan& key)
    : vmcnt(code.at(key.begin)->wait.vm), indexesRegisters(key.indexesRegisters) {
  // The simulator has decoded the same bytes.
  for (uint32_t address = key.begin; address < key.end;) {
    const Op* op = code.at(address);
    if (!(op->isVector && key.skipsVectors))
      ops.push_back(op);
    address = op->end;
  }
  vectorMemoryCount = vectorMemoryBefore(key.end);
  findLdsSites();
}

void Span::findLdsSites() {
  // Earlier DS instructions whose address register still holds the same, with their guesses.
  std::vector<std::pair<const Op*, uint16_t>> unchanged;
  for (const Op* op : ops) {
    if (op->lds.kind != isa::LdsAccess::Kind::None) {
      const bool isPlain = op->memory == isa::MemoryClass::Ds && op->lds.address.isVector() &&
                           op->lds.kind != isa::LdsAccess::Kind::Unknown && !indexesRegisters;
      const auto twin = llvm::find_if(unchanged, [&](const auto& earlier) {
        return isPlain && earlier.first->lds.address == op->lds.address &&
               earlier.first->lds.bytes == op->lds.bytes;
      });
      const bool repeats = twin != unchanged.end();
      ldsSites.push_back({op->address, repeats ? twin->second : guessesPerWave++, repeats});
      if (isPlain && !repeats)
        unchanged.emplace_back(op, ldsSites.back().guess);
    }
    std::erase_if(unchanged, [&](const auto& earlier) {
      return !op->writes.overlap(earlier.first->lds.address).empty();
    });
  }
  guesses.resize(size_t{guessesPerWave} * maxWaves);
}

uint32_t Span::vectorMemoryBefore(uint32_t address) const {
  return llvm::count_if(ops, [&](const Op* op) {
    return op->address < address && op->memory == isa::MemoryClass::Vector;
  });
}

} // namespace ldsrace::observer
