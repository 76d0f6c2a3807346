#include "waitcheck/pending.h"

namespace ldsrace::waitcheck {
namespace {

void keepYoungest(std::vector<Pending>& sorted) {
  sorted.erase(std::unique(sorted.begin(), sorted.end(), std::mem_fn(&Pending::isSameButForAge)),
               sorted.end());
}

} // namespace

void normalize(std::vector<Pending>& list) {
  if (!std::is_sorted(list.begin(), list.end()))
    std::sort(list.begin(), list.end());
  keepYoungest(list);
}

bool join(PendingSet& into, const PendingSet& other) {
  auto known = into.begin();
  auto addsNothing = [&](Pending operation) {
    while (known != into.end() && *known < operation && !known->isSameButForAge(operation))
      ++known;
    return known != into.end() && known->isSameButForAge(operation) && known->age <= operation.age;
  };
  if (std::ranges::all_of(other, addsNothing))
    return false;
  // From the back, in place.
  size_t count = into.size();
  into.resize(count + other.size());
  for (size_t left = other.size(); left > 0;) {
    Pending& place = into[count + left - 1];
    place = count > 0 && other[left - 1] < into[count - 1] ? into[--count] : other[--left];
  }
  keepYoungest(into);
  return true;
}

void Scoreboard::load(const PendingSet& set) {
  for (Line& line : lines) {
    line.entries.clear();
    line.clock = 0;
    line.horizon = line.sweptUpTo = INT_MIN;
  }
  registers = {};
  registersAreStale = false;
  auto next = set.begin();
  for (; next != set.end() && next->exposedAt == 0; ++next)
    add(*next);
  exposed.assign(next, set.end());
}

void Scoreboard::store(PendingSet& set) {
  set.clear();
  for (Line& line : lines) {
    sweep(line);
    for (const Entry& entry : line.entries)
      set.push_back(line.aged(entry));
  }
  set.insert(set.end(), exposed.begin(), exposed.end());
  normalize(set);
}

void Scoreboard::wait(isa::WaitCounts counts) {
  retire(Queue::Vector, counts.vm);
  retire(Queue::Ds, counts.lgkm);
  for (Queue queue : {Queue::UnorderedVm, Queue::UnorderedLgkm})
    if (Line& line = lineOf(queue); (usesVmcnt(queue) ? counts.vm : counts.lgkm) == 0) {
      registersAreStale |= !line.entries.empty();
      line.entries.clear();
    }
}

void Scoreboard::passBarrier(EventId barrier) {
  exposed.clear();
  // lgkmcnt alone ends a FLAT access to LDS: LLVM's workgroup fence waits for no more.
  for (Queue queue : {Queue::Vector, Queue::Ds, Queue::UnorderedLgkm}) {
    Line& line = lineOf(queue);
    sweep(line);
    for (const Entry& entry : line.entries) {
      Pending operation = line.aged(entry);
      operation.exposedAt = barrier;
      if (events[operation.event].footprint != 0)
        exposed.push_back(operation);
    }
  }
}

void Scoreboard::sweep(Line& line) {
  if (std::exchange(line.sweptUpTo, line.horizon) != line.horizon)
    registersAreStale |= std::erase_if(line.entries, [&](const Entry& entry) {
                           return entry.issuedAt < line.horizon;
                         }) != 0;
}

const RegisterSet& Scoreboard::destinations() {
  for (Line& line : lines)
    sweep(line);
  if (std::exchange(registersAreStale, false)) {
    registers = {};
    for (const Line& line : lines)
      for (const Entry& entry : line.entries)
        registers.add(events[entry.operation.event].destination);
  }
  return registers;
}

} // namespace ldsrace::waitcheck
