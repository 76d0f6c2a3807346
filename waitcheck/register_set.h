// A bit for each register. The tests that passes make of every instruction have no branch that
// depends on its operands.
#pragma once

#include "isa/instruction.h"

#include <llvm/Support/Endian.h>

#include <bit>

namespace ldsrace::waitcheck {

constexpr isa::RegisterRange vectorRegisters(isa::reg::vgpr0, isa::reg::count - isa::reg::vgpr0);

class RegisterSet {
public:
  static RegisterSet all() {
    RegisterSet set;
    set.add({0, isa::reg::count});
    return set;
  }

  void add(isa::RegisterRange range) {
    forEachWord(range, [&](unsigned word, uint64_t bits) { words[word] |= bits; });
  }
  void remove(isa::RegisterRange range) {
    forEachWord(range, [&](unsigned word, uint64_t bits) { words[word] &= ~bits; });
  }
  void remove(const RegisterSet& other) {
    for (unsigned word = 0; word < words.size(); ++word)
      words[word] &= ~other.words[word];
  }
  template <unsigned Capacity>
  void add(const isa::RegisterList<Capacity>& list) {
    for (isa::RegisterRange range : list)
      add(range);
  }

  [[nodiscard]] bool empty() const { return !overlaps(*this); }
  [[nodiscard]] bool contains(unsigned number) const {
    return ((words[number / 64] >> (number % 64)) & 1) != 0;
  }
  [[nodiscard]] bool containsAll(RegisterSet other) const {
    other.remove(*this);
    return other.empty();
  }
  [[nodiscard]] bool overlaps(isa::RegisterRange range) const {
    uint64_t common = 0;
    forEachWord(range, [&](unsigned word, uint64_t bits) { common |= words[word] & bits; });
    return common != 0;
  }
  template <unsigned Capacity>
  [[nodiscard]] bool overlaps(const isa::RegisterList<Capacity>& list) const {
    return std::any_of(list.begin(), list.end(), [&](auto range) { return overlaps(range); });
  }
  [[nodiscard]] bool overlaps(const RegisterSet& other) const {
    uint64_t common = 0;
    for (unsigned word = 0; word < words.size(); ++word)
      common |= words[word] & other.words[word];
    return common != 0;
  }

  [[nodiscard]] bool isWrittenBy(const isa::Instruction& instruction) const {
    if (instruction.isIndexed || instruction.writes.size() > 2) [[unlikely]]
      return overlaps(instruction.writes);
    return (bitsOf(instruction.writes[0]) | bitsOf(instruction.writes[1])) != 0;
  }

  [[nodiscard, gnu::always_inline]] bool isTouchedBy(const isa::Instruction& instruction) const {
    const auto& [writes, reads] = std::tie(instruction.writes, instruction.reads);
    if (instruction.isIndexed || writes.size() > 2 || reads.size() > 4) [[unlikely]]
      return overlaps(writes) || overlaps(reads);
    return (bitsOf(writes[0]) | bitsOf(writes[1]) | bitsOf(reads[0]) | bitsOf(reads[1]) |
            bitsOf(reads[2]) | bitsOf(reads[3])) != 0;
  }

  void forEach(auto visit) const {
    for (unsigned word = 0; word < words.size(); ++word)
      for (uint64_t bits = words[word]; bits != 0; bits &= bits - 1)
        visit(word * 64 + std::countr_zero(bits));
  }

  RegisterSet& operator|=(const RegisterSet& other) {
    for (unsigned word = 0; word < words.size(); ++word)
      words[word] |= other.words[word];
    return *this;
  }
  bool operator==(const RegisterSet&) const = default;

private:
  static void forEachWord(isa::RegisterRange range, auto visit) {
    unsigned word = range.first / 64;
    uint64_t bits = ~uint64_t{0} << (range.first % 64);
    unsigned end = range.first % 64 + range.count;
    for (; end >= 64; end -= 64, bits = ~uint64_t{0}) [[unlikely]]
      visit(word++, bits);
    visit(word, bits & ~(~uint64_t{0} << end));
  }

  /// For a range of up to 32.
  [[nodiscard]] uint64_t bitsOf(isa::RegisterRange range) const {
    static_assert(std::endian::native == std::endian::little);
    const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
    return (llvm::support::endian::read64le(bytes + range.first / 8) >> (range.first % 8)) &
           ((uint64_t{1} << range.count) - 1);
  }

  /// The last word is padding.
  std::array<uint64_t, isa::reg::count / 64 + 1> words{};
};

} // namespace ldsrace::waitcheck
