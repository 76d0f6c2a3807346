// Where each load to LDS, access and barrier stands among the vector memory operations and waits of
// the uninstrumented final code. runtime/device/load_progress.h follows this plan as a kernel runs.
#pragma once

#include "passes/machine/final_code.h"
#include "passes/unit_plan.h"
#include "passes/vmcnt_paths.h"

#include <map>

namespace ldsrace::passes {

struct LoadSteps {
  using Step = PlannedStep;

  /// Hooks to put before an instruction, in this order.
  struct Point {
    llvm::Instruction* before;
    std::vector<Step> steps;
    uint32_t checkpoint = 0;
    const Operation* load = nullptr;
  };

  struct CallBoundary {
    llvm::Instruction* before;
    uint32_t checkpoint;
    bool drains;
  };

  std::vector<Point> points;
  std::vector<CallBoundary> boundaries;
  /// By block and the ordinal of its step.
  std::map<std::pair<const llvm::Instruction*, unsigned>, std::vector<Step>> inAssembly;
};

/// `code` is null if there is no final code; every load to LDS is then unmapped. Checkpoints are
/// numbered within the function.
LoadSteps planLoadSteps(llvm::Function& function, const FunctionPlan& plan,
                        const machine::FinalFunction* code);

} // namespace ldsrace::passes
