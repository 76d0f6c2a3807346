#include "passes/exclusions.h"

#include "passes/source_info.h"

using namespace llvm;

namespace ldsrace::passes {

static constexpr const char* listName = "ldsrace.excluded";

static bool isExcluded(const Function& function) {
  return function.hasFnAttribute(Attribute::DisableSanitizerInstrumentation);
}

void rememberExclusions(Module& module) {
  for (Function& function : make_filter_range(module, isExcluded)) {
    if (DISubprogram* subprogram = function.getSubprogram()) {
      module.getOrInsertNamedMetadata(listName)->addOperand(subprogram);
    } else {
      // Without debug information nothing would mark its instructions once they are inlined.
      function.removeFnAttr(Attribute::AlwaysInline);
      function.addFnAttr(Attribute::NoInline);
    }
  }
}

Exclusions::Exclusions(Module& module) {
  if (NamedMDNode* list = module.getNamedMetadata(listName)) {
    subprograms.insert(list->op_begin(), list->op_end());
    list->eraseFromParent();
  }
}

std::optional<std::string> Exclusions::excludedFunctionOf(const Instruction& instruction) const {
  const Function& function = *instruction.getFunction();
  const DILocation* location = instruction.getDebugLoc();
  if (location == nullptr)
    return isExcluded(function) ? std::optional(nameOf(function)) : std::nullopt;
  if (subprograms.empty())
    return std::nullopt;
  while (location->getInlinedAt() != nullptr && isInHipHeader(*location->getScope()))
    location = location->getInlinedAt();
  const DISubprogram* written = location->getScope()->getSubprogram();
  return subprograms.contains(written) ? std::optional(nameOf(*written)) : std::nullopt;
}

} // namespace ldsrace::passes
