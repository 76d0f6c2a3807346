// Turns a kernel's accesses, barriers and steps of its loads to LDS into an address program's
// events.
#pragma once

#include "passes/load_steps.h"
#include "passes/proof/value_slicer.h"
#include "passes/site_table_builder.h"

namespace ldsrace::passes {

/// Whether the operation may touch LDS when `kernel` runs it.
bool isAccess(const Operation& operation, const FunctionPlan& kernel);
/// Whether an address program can express the step.
bool isSliceable(const AssemblyStep& step);

class EventSlicer {
public:
  /// An event of an access that has a guard.
  struct Guarded {
    const Operation* operation;
    std::vector<proof::Event>* events;
    size_t index;
  };

  EventSlicer(const FunctionPlan& plan, const LoadSteps& loadSteps, SiteTableBuilder& sites,
              ValueSlicer& values, proof::Program& program);

  void slice(const llvm::BasicBlock& block, std::vector<proof::Event>& events);

  std::vector<Guarded> guarded;

private:
  void addProgress(llvm::ArrayRef<LoadSteps::Step> steps, uint32_t checkpoint, bool drains = false);
  void addAccess(const Operation& operation);
  void addAssembly(const llvm::Instruction& block);

  const FunctionPlan& plan;
  const LoadSteps& loadSteps;
  SiteTableBuilder& sites;
  ValueSlicer& values;
  proof::Program& program;
  /// Loads to LDS and inline assembly have no guards, so a kernel with them is proven whole or not
  /// at all.
  bool hasGuards;
  llvm::DenseMap<const llvm::Instruction*, llvm::SmallVector<const Operation*, 1>> operations;
  llvm::DenseMap<const llvm::Instruction*, llvm::SmallVector<const LoadSteps::Point*, 1>> points;
  llvm::DenseMap<const llvm::Instruction*, llvm::SmallVector<const LoadSteps::CallBoundary*, 1>>
      boundaries;
  llvm::DenseMap<uint32_t, uint32_t> guardOfSite;
  std::vector<proof::Event>* events = nullptr;
};

} // namespace ldsrace::passes
