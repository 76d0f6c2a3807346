// The values that a kernel starts with: thread ids, EXEC and its inputs. An input is unknown but
// the same in all threads: what the kernel is given, and what it loads or computes from that alone
// before it first branches. Each gets a number, so that addresses relative to one can be compared.
#pragma once

#include "waitcheck/graph.h"
#include "waitcheck/thread_machine.h"

#include <llvm/ADT/DenseSet.h>

namespace ldsrace::waitcheck {

class KernelInputs {
public:
  KernelInputs(ThreadMachine& machine, ThreadValues& values) : machine(machine), values(values) {}

  /// Sets the registers as they are at the kernel's entry.
  void launch(const Graph& graph, const Routine& routine);
  /// After the machine has run a step of the first block. A result that is too vague for an address
  /// becomes an input, if it is the same in all threads.
  void nameResultOf(const Step& step);

private:
  void name(isa::RegisterRange range);
  void findUniformSteps(const Graph& graph, RegisterSet varying);

  ThreadMachine& machine;
  ThreadValues& values;
  llvm::DenseSet<const Step*> uniformSteps;
  uint16_t count = 0;
};

} // namespace ldsrace::waitcheck
