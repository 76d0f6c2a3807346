#include "passes/load_step_emitter.h"

#include "passes/address_spaces.h"

using namespace llvm;

namespace ldsrace::passes {

LoadStepEmitter::LoadStepEmitter(HookBuilder& builder, const LoadSteps& plan)
    : builder(builder), plan(plan) {
  auto nameWaits = [&](ArrayRef<LoadSteps::Step> steps) {
    for (const LoadSteps::Step& step : steps)
      if (step.wait != nullptr)
        waitSites[step.wait] = builder.plainSiteIndex(*step.wait) + 1;
  };
  for (const LoadSteps::Point& point : plan.points)
    nameWaits(point.steps);
  for (const auto& steps : make_second_range(plan.inAssembly))
    nameWaits(steps);
}

void LoadStepEmitter::emit(ArrayRef<LoadSteps::Step> steps, uint32_t checkpoint, Value* loadSite) {
  std::string bytes;
  for (auto [step, wait] : steps) {
    step.strongestWait.site = waitSites.lookup(wait);
    bytes.append(reinterpret_cast<const char*>(&step), sizeof step);
  }
  GlobalVariable*& table = tables[bytes];
  if (table == nullptr) {
    Constant* contents = ConstantDataArray::getString(builder.getContext(), bytes);
    table =
        new GlobalVariable(*builder.GetInsertBlock()->getModule(), contents->getType(),
                           /*isConstant=*/true, GlobalValue::PrivateLinkage, contents,
                           "ldsrace.steps", nullptr, GlobalValue::NotThreadLocal, ConstantSpace);
    table->setAlignment(Align::Of<runtime::Step>());
  }
  builder.hook("step",
               {builder.CreatePtrToInt(table, builder.getInt64Ty()), builder.getInt32(steps.size()),
                builder.firstSite(), builder.getInt32(checkpoint),
                loadSite != nullptr ? loadSite : builder.getInt32(0)});
}

void LoadStepEmitter::emitOutsideAssembly() {
  for (const LoadSteps::CallBoundary& boundary : plan.boundaries) {
    builder.moveBefore(*boundary.before);
    builder.hook("call_boundary", {builder.getInt32(boundary.checkpoint),
                                   builder.getInt32(boundary.drains ? 1 : 0)});
  }
  for (const LoadSteps::Point& point : plan.points) {
    builder.moveBefore(*point.before);
    emit(point.steps, point.checkpoint,
         point.load != nullptr ? builder.accessSite(*point.load) : nullptr);
  }
}

void LoadStepEmitter::emitInAssembly(const Instruction& block, unsigned ordinal, Value* loadSite) {
  if (auto steps = plan.inAssembly.find({&block, ordinal}); steps != plan.inAssembly.end())
    emit(steps->second, 0, loadSite);
}

} // namespace ldsrace::passes
