#include "driver/diff/host_choices.h"

#include "runtime/fpsan/formats.h"

#include <llvm/ADT/Hashing.h>

namespace ldsrace::diff {
namespace {

using fpsan::mixed;

uint64_t hashOfName(const Buffer& buffer) {
  return llvm::hash_combine(buffer.number, buffer.origin, buffer.namesakes);
}

uint64_t hashOfWord(uint64_t word, const BufferMap& memory) {
  BufferPointer target = memory.find(word);
  return mixed(target ? hashOfName(*target) + word - target->memory.begin : word);
}

/// Pointers are aligned in `bytes`.
uint64_t hashOfBytes(uint64_t hash, std::string_view bytes, Range part, const BufferMap& memory) {
  for (uint64_t at = part.begin; at < part.end;) {
    uint64_t word = 0, start = at;
    at += bytes.copy(reinterpret_cast<char*>(&word),
                     std::min(sizeof word - at % sizeof word, part.end - at), at);
    hash = mixed(hash + start) + hashOfWord(word, memory);
  }
  return hash;
}

} // namespace

void HostChoices::addArguments(std::string_view bytes, const BufferMap& memory) {
  arguments = hashOfBytes(arguments + copies, bytes, {0, bytes.size()}, memory);
}

void HostChoices::addWrite(uint64_t launch, const Buffer& buffer, std::string_view contents,
                           const Ranges& offsets, const BufferMap& memory) {
  Write& write = writes[{launch, hashOfName(buffer)}];
  write.ofContents = hashOfBytes(0, contents, {0, contents.size()}, memory);
  for (Range range : offsets)
    write.ofChanges = hashOfBytes(write.ofChanges, contents, range, memory);
}

void HostChoices::addCopy(Range source, uint64_t target, const BufferMap& memory) {
  copies = llvm::hash_combine(copies, hashOfWord(source.begin, memory), source.size(),
                              hashOfWord(target, memory));
}

bool HostChoices::hasInputsOf(const HostChoices& other) const {
  return arguments == other.arguments &&
         std::ranges::equal(writes, other.writes, [](const auto& a, const auto& b) {
           return a.first == b.first && (a.second.ofChanges == b.second.ofChanges ||
                                         a.second.ofContents == b.second.ofContents);
         });
}

} // namespace ldsrace::diff
