#include "waitcheck/pending.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {
namespace {

auto identity(const Pending& operation) {
  return std::tie(operation.producer, operation.exposedAt, operation.footprint, operation.queue,
                  operation.isFromCaller);
}

} // namespace

bool join(PendingSet& into, llvm::ArrayRef<Pending> other) {
  if (other.empty() || other.equals(into))
    return false;
  PendingSet joined;
  joined.reserve(into.size() + other.size());
  llvm::append_range(joined, into);
  llvm::append_range(joined, other);
  std::ranges::sort(joined, [](const Pending& a, const Pending& b) {
    return std::pair(identity(a), a.age) < std::pair(identity(b), b.age);
  });
  auto isSame = [](const Pending& a, const Pending& b) { return identity(a) == identity(b); };
  joined.erase(std::unique(joined.begin(), joined.end(), isSame), joined.end());
  std::ranges::sort(joined, [](const Pending& a, const Pending& b) {
    return std::pair(b.age, identity(a)) < std::pair(a.age, identity(b));
  });
  return std::exchange(into, std::move(joined)) != into;
}

void Scoreboard::load(llvm::ArrayRef<Pending> set) {
  for (Line& line : lines) {
    line.entries.clear();
    line.oldest = 0;
    line.clock = 0;
  }
  exposed.clear();
  registers = {};
  registersAreStale = false;
  for (const Pending& operation : set)
    add(operation);
}

void Scoreboard::store(PendingSet& set) const {
  set = exposed;
  for (const Line& line : lines)
    for (const Entry& entry : line.outstanding())
      set.push_back(line.aged(entry));
}

void Scoreboard::advance(Queue queue) {
  ++lines[static_cast<unsigned>(queue)].clock;
  retire(queue, retirementAge(queue));
}

void Scoreboard::add(const Pending& operation) {
  if (operation.exposedAt)
    return exposed.push_back(operation);
  Line& line = lines[static_cast<unsigned>(operation.queue)];
  line.entries.push_back({operation, line.clock - operation.age});
  if (operation.producer)
    registers.add(operation.producer->instruction->writes);
}

void Scoreboard::wait(isa::WaitCounts counts) {
  retire(Queue::Vector, counts.vm);
  retire(Queue::UnorderedVm, counts.vm);
  retire(Queue::Ds, counts.lgkm);
  retire(Queue::UnorderedLgkm, counts.lgkm);
}

void Scoreboard::passBarrier(const Step& barrier) {
  exposed.clear();
  for (const Line& line : lines)
    for (const Entry& entry : line.outstanding()) {
      Pending operation = line.aged(entry);
      operation.exposedAt = &barrier;
      if (operation.footprint != 0)
        exposed.push_back(operation);
    }
}

void Scoreboard::retire(Queue queue, unsigned minimumAge) {
  Line& line = lines[static_cast<unsigned>(queue)];
  for (; line.oldest < line.entries.size() &&
         line.clock - line.entries[line.oldest].issuedAt >= static_cast<int>(minimumAge);
       ++line.oldest)
    registersAreStale = true;
}

const RegisterSet& Scoreboard::refreshRegisters() {
  registers = {};
  registersAreStale = false;
  for (const Line& line : lines)
    for (const Entry& entry : line.outstanding())
      if (entry.operation.producer)
        registers.add(entry.operation.producer->instruction->writes);
  return registers;
}

} // namespace ldsrace::waitcheck
