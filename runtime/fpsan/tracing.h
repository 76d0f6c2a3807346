// The device's side of a Trace. Outside `ldsrace diff` there is none, and `trace` is null.
#pragma once

#include "runtime/device/target.h"
#include "runtime/fpsan/formats.h"
#include "runtime/fpsan/trace.h"

namespace ldsrace::fpsan {

inline uint32_t threadNumber() {
  auto [dispatch, ldsBytes, id, size, thread] = runtime::target::position();
  return (id[0] + 1021 * (id[1] + 1021 * id[2])) * size[0] * size[1] * size[2] + thread;
}

template <typename T>
T addShared(T& sum, T term) {
  return __atomic_fetch_add(&sum, term, __ATOMIC_RELAXED);
}

inline void addToPath(Trace* trace, uint64_t way) {
  if (trace != nullptr)
    addShared(trace->run.path, mixed(way ^ uint64_t{threadNumber()} << 32));
}

__attribute__((noinline)) inline uint32_t
recordOrFollow(Trace& trace, uint32_t site, Decision::Kind kind, uint32_t own, int32_t question) {
  uint32_t thread = threadNumber(), slot = thread % Trace::slots;
  uint64_t place = mixed(uint64_t{site} << 32 | thread);
  auto tag = static_cast<uint16_t>(place);
  addShared(trace.run.path, place);

  uint32_t& cursor = trace.run.cursors[slot];
  uint32_t& link = cursor == 0 ? trace.firsts[slot] : trace.decisions[cursor].next;
  uint32_t index = link;
  bool isRecording = trace.run.mode == Trace::Mode::Record;
  if (index == 0 || trace.decisions[index].tag != tag) {
    index =
        isRecording && trace.run.hasStrayed == 0 ? addShared(trace.count, 1U) + 1 : Trace::capacity;
    if (index >= Trace::capacity) {
      trace.run.hasStrayed = 1;
      return own;
    }
    trace.decisions[link = index] = {.tag = tag, .kind = kind};
  }
  Decision& decision = trace.decisions[cursor = index];
  if (!isRecording) {
    decision.question = question;
    decision.wasAsked = true;
  } else if (!decision.isImposed) {
    decision.answer = own;
  }
  return decision.answer;
}

/// `own` is the answer that this run would give. `question` is only called if it is needed.
template <typename Question>
uint32_t decide(Trace* trace, uint32_t site, Decision::Kind kind, uint32_t own, Question question) {
  return trace == nullptr || trace->run.mode == Trace::Mode::Free
             ? own
             : recordOrFollow(*trace, site, kind, own, question());
}

} // namespace ldsrace::fpsan
