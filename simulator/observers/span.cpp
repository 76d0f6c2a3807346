#include "simulator/observers/span.h"

#include "waitcheck/issue_mode.h"

namespace ldsrace::observer {
namespace {

/// For `s_movrels`, whose one source is indexed, and `s_movreld`.
void indexScalarMove(Op& op, const sim::CodeSpan& key) {
  auto moved = [&](isa::RegisterRange range) {
    return isa::RegisterRange(range.first + key.index, range.count) &
           isa::RegisterRange(0, isa::reg::vcc);
  };
  const bool indexesSource = key.indexedOperands == 1;
  op.reads = {};
  op.writes = {};
  op.reads.add({isa::reg::m0, 1});
  op.reads.add(indexesSource ? moved(op.sources[0].registers) : op.sources[0].registers);
  op.writes.add(indexesSource ? op.destination : moved(op.destination));
}

Op withIndex(Op op, const sim::CodeSpan& key) {
  if (op.isVector) {
    waitcheck::Arena storage;
    const waitcheck::IssueMode mode{.indexedOperands = key.indexedOperands, .index = key.index};
    static_cast<isa::Instruction&>(op) = *mode.apply(waitcheck::Step{&op}, storage)[0].instruction;
  } else {
    indexScalarMove(op, key);
  }
  // Its sources still name the registers of the encoding.
  op.chooses = Op::Chooses::Not;
  return op;
}

std::optional<Queue> queueOf(const Op& op) {
  if (op.memory == isa::MemoryClass::Ds)
    return DsQueue;
  return op.memory == isa::MemoryClass::Flat ? std::optional(FlatQueue) : std::nullopt;
}

} // namespace

Span::Span(Code& code, const sim::CodeSpan& key) : key(&key), vmcnt(code.at(key.begin)->wait.vm) {
  // The simulator has decoded the same bytes.
  for (uint32_t address = key.begin; address < key.end;) {
    const Op* op = code.at(address);
    if (!(op->isVector && key.skipsVectors))
      ops.push_back(op);
    address = op->end;
  }
  if (key.indexedOperands != 0) {
    indexed = std::make_unique<Op>(withIndex(*ops.front(), key));
    ops = {indexed.get()};
  }
  for (const Op* op : ops) {
    if (const std::optional<Queue> queue = queueOf(*op)) {
      issues[*queue] += 1;
      mostLeft[*queue] += 1;
    }
    mostLeft[DsQueue] = std::min<uint32_t>(mostLeft[DsQueue], op->wait.lgkm);
    if (op->wait.lgkm == 0)
      mostLeft[FlatQueue] = 0;
  }
  vectorMemoryCount = vectorMemoryBefore(key.end);
  findLdsSites();
}

void Span::findLdsSites() {
  guesses.reserve(
      llvm::count_if(ops, [](const Op* op) { return op->lds.kind != isa::LdsAccess::Kind::None; }));
  // Earlier DS instructions whose address register still holds the same, with their guesses.
  std::vector<std::pair<const Op*, Shape**>> unchanged;
  PerQueue fromEnd = issues;
  for (const Op* op : ops) {
    const std::optional<Queue> queue = queueOf(*op);
    if (op->lds.kind != isa::LdsAccess::Kind::None) {
      const bool isPlain = op->memory == isa::MemoryClass::Ds && op->lds.address.isVector() &&
                           op->lds.kind != isa::LdsAccess::Kind::Unknown;
      const auto twin = llvm::find_if(unchanged, [&](const auto& earlier) {
        return isPlain && earlier.first->lds.address == op->lds.address &&
               earlier.first->lds.bytes == op->lds.bytes;
      });
      const bool repeats = twin != unchanged.end();
      ldsSites.push_back({.guesses = repeats ? twin->second : guesses.emplace_back().data(),
                          .address = op->address,
                          .fromEnd = static_cast<uint16_t>(fromEnd[queue.value_or(DsQueue)]),
                          .queue = queue.value_or(DsQueue),
                          .repeats = repeats});
      // One that swaps twice gives two accesses.
      if (op->lds.offsetCount == 2 && op->lds.kind == isa::LdsAccess::Kind::Atomic)
        ldsSites.emplace_back(LdsSite(ldsSites.back())).repeats = true;
      if (isPlain && !repeats)
        unchanged.emplace_back(op, ldsSites.back().guesses);
    }
    if (queue)
      fromEnd[*queue] -= 1;
    std::erase_if(unchanged, [&](const auto& earlier) {
      return op->writes.overlaps(earlier.first->lds.address);
    });
  }
}

uint32_t Span::vectorMemoryBefore(uint32_t address) const {
  return llvm::count_if(ops, [&](const Op* op) {
    return op->address < address && op->memory == isa::MemoryClass::Vector;
  });
}

Span& Spans::of(const sim::CodeSpan& key) {
  if (Span* span = recent(key))
    return *span;
  return *(bySerial[key.serial % slotCount] = &all.try_emplace(&key, code, key).first->second);
}

void Spans::forgetPassages() {
  for (auto& [key, span] : all)
    span.passages = {};
}

} // namespace ldsrace::observer
