// Lays each function out at made-up addresses, one unit apart, for the analysis to read. Functions
// are judged one by one: compiled code drains the counters on entry, so a caller needs no more.
#include "passes/machine/wait_warnings.h"

#include "report/race_run.h"
#include "waitcheck/checker.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

using namespace llvm;

namespace ldsrace::machine {
namespace {

using isa::Control;

class LaidOutFunction final : public waitcheck::Code {
public:
  explicit LaidOutFunction(const FinalFunction& function) {
    std::vector<size_t> starts;
    for (const FinalBlock& block : function.blocks) {
      starts.push_back(descriptions.size());
      for (const FinalInstruction& instruction : block.instructions)
        append(instruction.description, instruction);
      if (block.successors.empty())
        append({.control = Control::End}, block.instructions.back());
    }
    for (auto [block, start] : zip(function.blocks, starts)) {
      size_t end = start + block.instructions.size();
      if (!block.successors.empty())
        descriptions[end - 1].branchOffset =
            static_cast<int32_t>(starts[block.successors[0]] - end);
    }
  }

  void decode(uint64_t address, uint64_t limit, std::vector<waitcheck::Step>& steps) override {
    for (; address < std::min<uint64_t>(limit, descriptions.size()); ++address) {
      steps.push_back({&descriptions[address], address, 1, descriptions[address].traits()});
      if (steps.back().endsBlock())
        return;
    }
  }

  bool callsFollowConvention() override { return true; }

  [[nodiscard]] const FinalInstruction& at(uint64_t address) const {
    return *instructions[std::min<uint64_t>(address, instructions.size() - 1)];
  }

private:
  void append(isa::Instruction description, const FinalInstruction& instruction) {
    if (description.formula.shape == isa::Formula::Shape::ProgramCounter)
      description.formula = {}; // It would yield a made-up address.
    descriptions.push_back(description);
    instructions.push_back(&instruction);
  }

  std::vector<isa::Instruction> descriptions;
  std::vector<const FinalInstruction*> instructions;
};

waitcheck::Routine routineOf(const FinalFunction& code) {
  const Function& function = *code.function;
  waitcheck::Routine routine{
      .entries = {0},
      .isKernel = function.getCallingConv() == CallingConv::AMDGPU_KERNEL,
      .isCompiled = true,
      .isThreadgroupSplit =
          function.getFnAttribute("target-features").getValueAsString().contains("+tgsplit")};
  waitcheck::Workgroup& workgroup = routine.workgroup;
  workgroup.staticLdsBytes = code.staticLdsBytes;
  workgroup.idCount = !function.hasFnAttribute("amdgpu-no-workitem-id-z")   ? 3
                      : !function.hasFnAttribute("amdgpu-no-workitem-id-y") ? 2
                                                                            : 1;
  StringRef sizes = function.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  if (unsigned limit = 0; to_integer(sizes.split(',').second, limit))
    workgroup.threadLimit = limit;
  if (const MDNode* shape = function.getMetadata("reqd_work_group_size"))
    for (auto [size, operand] :
         zip(workgroup.shape.emplace(std::array{1U, 1U, 1U}), shape->operands()))
      size = std::max<uint32_t>(mdconst::extract<ConstantInt>(operand)->getZExtValue(), 1);
  return routine;
}

/// The innermost frame outside HIP's own headers.
const DILocation* userLocationOf(const FinalInstruction& instruction) {
  const DILocation* location = instruction.origin.location;
  while (location && location->getInlinedAt() &&
         (location->getLine() == 0 ||
          report::isHipHeader(DiagnosticLocation(location).getAbsolutePath())))
    location = location->getInlinedAt();
  return location && location->getLine() != 0 ? location : nullptr;
}

std::string describe(const char* role, const FinalInstruction& instruction) {
  std::string text = std::string(role) + " '" + instruction.text + "'";
  if (const DILocation* location = userLocationOf(instruction))
    text += (" at " + location->getFilename() + ":" + Twine(location->getLine())).str();
  return text;
}

/// Inline assembly has a place in the source even without debug information.
void warn(const Function& function, const FinalInstruction& place, const FinalInstruction& other,
          const std::string& message) {
  std::string text = message + " [ldsrace]";
  const DILocation* location = userLocationOf(place);
  for (const FinalInstruction* each : {&place, &other})
    if (const Instruction* origin = each->origin.instruction;
        !location && origin && origin->hasMetadata("srcloc"))
      return function.getContext().diagnose(DiagnosticInfoInlineAsm(*origin, text, DS_Warning));
  function.getContext().diagnose(DiagnosticInfoUnsupported(
      function, text, DebugLoc(location ? location : userLocationOf(other)), DS_Warning));
}

} // namespace

void warnAboutMissingWaits(const FinalCode& code) {
  waitcheck::Checker checker;
  for (const FinalFunction& function : code.functions) {
    if (function.blocks.empty())
      continue;
    if (function.notUnderstood) {
      warn(*function.function, {}, {}, "waits not checked: " + *function.notUnderstood);
      continue;
    }
    LaidOutFunction laidOut(function);
    waitcheck::Result result = checker.check(laidOut, routineOf(function));
    for (const waitcheck::Finding& finding : result.findings) {
      const FinalInstruction& producer = laidOut.at(finding.producer);
      const FinalInstruction& consumer = laidOut.at(finding.consumer);
      if (finding.isCertain())
        warn(*function.function, consumer, producer,
             waitcheck::describe(finding) + "; " + describe("producer", producer) + ", " +
                 describe("consumer", consumer));
    }
    for (const waitcheck::Gap& gap : result.gaps)
      warn(*function.function, laidOut.at(gap.address), {},
           std::string("waits not fully checked: ") + waitcheck::describe(gap.kind));
  }
}

} // namespace ldsrace::machine
