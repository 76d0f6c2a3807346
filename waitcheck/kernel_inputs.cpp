#include "waitcheck/kernel_inputs.h"

#include "waitcheck/footprints.h"
#include "waitcheck/origins.h"

#include <llvm/ADT/STLExtras.h>

namespace ldsrace::waitcheck {

void KernelInputs::launch(const Graph& graph, const Routine& routine) {
  const Workgroup& workgroup = routine.workgroup;
  name({0, isa::reg::sgprCount});
  if (!routine.waveInfo.empty())
    machine.write(routine.waveInfo.first, {});
  findUniformSteps(graph, varyingAtEntry(routine));
  for (unsigned half = 0; half < 2; ++half)
    machine.write(isa::reg::exec + half, values.ballot(ThreadValue::constant(1), half));
  if (!workgroup.shape && workgroup.idCount > 1)
    return;
  auto [width, height, depth] = workgroup.shape.value_or(std::array{values.threadCount(), 1U, 1U});
  // v0 holds the thread's x, y and z in ten bits each, as far as the kernel asks for them.
  machine.write(isa::reg::vgpr0, values.fromThreads([&](unsigned thread) {
    uint32_t ids =
        thread % width | (thread / width % height) << 10 | (thread / width / height) << 20;
    return ids & llvm::maskTrailingOnes<uint32_t>(10 * std::min(workgroup.idCount, 3U));
  }));
}

void KernelInputs::nameResultOf(const Step& step) {
  isa::RegisterRange result = step.instruction->destination;
  if (uniformSteps.contains(&step) && machine.read(result.first).doubt > Footprints::maxDoubt)
    name(result);
}

void KernelInputs::name(isa::RegisterRange range) {
  for (unsigned number = range.first; number < range.end(); ++number)
    if (count != UINT16_MAX)
      machine.write(number, {.doubt = 0, .input = ++count});
}

void KernelInputs::findUniformSteps(const Graph& graph, RegisterSet varying) {
  BlockId entry = graph.functions.front().entries.front();
  if (llvm::any_of(graph.blocks,
                   [&](const Block& each) { return llvm::is_contained(each.successors, entry); }))
    return;
  varying.add(isa::execMask);
  for (const Step& step : graph.blocks[entry].steps) {
    if (step.has(isa::Calls))
      return;
    if (!step.has(isa::WritesScalar))
      continue;
    const isa::Instruction& instruction = *step.instruction;
    if (differsByWave(instruction) || varying.overlaps(instruction.reads) ||
        (instruction.mayKeepOldValue() && varying.overlaps(instruction.writes))) {
      varying.add(instruction.writes);
      continue;
    }
    for (isa::RegisterRange range : instruction.writes)
      varying.remove(range);
    if (!instruction.destination.empty() && instruction.destination.first < isa::reg::sgprCount)
      uniformSteps.insert(&step);
  }
}

} // namespace ldsrace::waitcheck
