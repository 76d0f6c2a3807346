#include "passes/proof/event_slicer.h"

#include "passes/address_spaces.h"

using namespace llvm;

namespace ldsrace::passes {

using proof::Event;
using runtime::AccessKind;

bool isAccess(const Operation& operation, const FunctionPlan& kernel) {
  return operation.inLds == InLds::Always ||
         (operation.inLds == InLds::Maybe && kernel.total.castsLdsPointers);
}

bool isSliceable(const AssemblyStep& step) {
  if (!step.isAccess())
    return step.kind == AssemblyStep::Kind::Barrier;
  const Value* address = step.address.front().input;
  return step.lds.base == isa::LdsAccess::Base::Register && step.lanes.empty() &&
         address != nullptr &&
         (address->getType()->isIntegerTy(32) ||
          address->getType() == PointerType::get(address->getContext(), LdsSpace));
}

EventSlicer::EventSlicer(const FunctionPlan& plan, const LoadSteps& loadSteps,
                         SiteTableBuilder& sites, ValueSlicer& values, proof::Program& program)
    : plan(plan), loadSteps(loadSteps), sites(sites), values(values), program(program),
      hasGuards(!plan.own.loadsToLds && none_of(plan.assembly, [](const auto& entry) {
        return any_of(entry.second.steps, std::mem_fn(&AssemblyStep::isAccess));
      })) {
  for (const Operation& operation : plan.operations)
    operations[operation.instruction].push_back(&operation);
  for (const LoadSteps::Point& point : loadSteps.points)
    points[point.before].push_back(&point);
  for (const LoadSteps::CallBoundary& boundary : loadSteps.boundaries)
    boundaries[boundary.before].push_back(&boundary);
}

void EventSlicer::slice(const BasicBlock& block, std::vector<Event>& blockEvents) {
  events = &blockEvents;
  for (const Instruction& instruction : block) {
    for (const LoadSteps::CallBoundary* boundary : boundaries.lookup(&instruction))
      addProgress({}, boundary->checkpoint, boundary->drains);
    for (const LoadSteps::Point* point : points.lookup(&instruction))
      addProgress(point->steps, point->checkpoint);
    for (const Operation* operation : operations.lookup(&instruction)) {
      if (operation->kind == Operation::Kind::Barrier)
        events->push_back({Event::Type::Barrier});
      else if (operation->kind == Operation::Kind::Assembly)
        addAssembly(instruction);
      else if (isAccess(*operation, plan))
        addAccess(*operation);
    }
  }
}

void EventSlicer::addProgress(ArrayRef<LoadSteps::Step> steps, uint32_t checkpoint, bool drains) {
  events->push_back({.type = Event::Type::Progress, .index = uint32_t(program.progress.size())});
  proof::Progress& progress = program.progress.emplace_back(checkpoint, drains);
  for (const LoadSteps::Step& planned : steps)
    progress.steps.push_back({planned.step.checkpoint, planned.step.issued, planned.step.retired});
}

void EventSlicer::addAccess(const Operation& operation) {
  const DataLayout& layout = operation.instruction->getDataLayout();
  APInt offset(layout.getIndexTypeSizeInBits(operation.pointer->getType()), 0);
  const Value* base = operation.pointer->stripAndAccumulateConstantOffsets(
      layout, offset, /*AllowNonInbounds=*/true);
  const auto* store = dyn_cast<StoreInst>(operation.instruction);
  Event event = {
      .kind = accessKindOf(operation),
      .pointer = values.pointer(base),
      .offset = offset.getSExtValue() + int32_t(operation.offset),
      .bytes = values.integer(operation.bytes),
      .storesConstant =
          store != nullptr && layout.getTypeStoreSize(store->getValueOperand()->getType()) <= 16 &&
          llvm::isa<ConstantInt, ConstantFP, ConstantAggregateZero>(store->getValueOperand())};
  if (event.kind == AccessKind::LoadToLds)
    event.pointer =
        values.spreadOverLanes(*operation.instruction, event.pointer,
                               PowerOf2Ceil(cast<ConstantInt>(operation.bytes)->getZExtValue()));
  if (hasGuards) {
    event.index =
        guardOfSite.try_emplace(sites.siteOf(operation), guardOfSite.size()).first->second;
    program.guardCount = guardOfSite.size();
    guarded.push_back({&operation, events, events->size()});
  }
  events->push_back(event);
}

void EventSlicer::addAssembly(const Instruction& block) {
  for (const AssemblyStep& step : plan.assembly.at(&block).steps) {
    if (auto steps = loadSteps.inAssembly.find({&block, step.ordinal});
        steps != loadSteps.inAssembly.end())
      addProgress(steps->second, 0);
    if (!step.isAccess())
      events->push_back({Event::Type::Barrier});
    for (unsigned half = 0; step.isAccess() && half < step.lds.offsetCount; ++half)
      events->push_back({.kind = step.accessKind(),
                         .pointer = values.pointer(step.address.front().input),
                         .offset = step.lds.offsets[half],
                         .bytes = values.constant(step.lds.bytes, 32)});
  }
}

} // namespace ldsrace::passes
