// At -O3 LLVM turns a parameter that is only read through into its value. Every caller then loads
// it, even where the function would not have, and `sanitize_thread` does not prevent that. So the
// pass is skipped for just the functions that may be given a pointer into LDS.
#include "passes/argument_promotion.h"

#include "passes/operations.h"
#include "passes/target.h"

#include <llvm/Analysis/LazyCallGraph.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/PassInstrumentation.h>

using namespace llvm;

namespace ldsrace::passes {

static bool mayBeGivenLds(const LazyCallGraph::Node& node) {
  const Function& function = node.getFunction();
  return Target::of(*function.getParent()) != nullptr &&
         any_of(function.users(), [](const User* user) {
           const auto* call = dyn_cast<CallBase>(user);
           return call != nullptr && any_of(call->args(), mayBeLdsPointer);
         });
}

void preventArgumentPromotion(PassInstrumentationCallbacks& callbacks) {
  callbacks.registerShouldRunOptionalPassCallback([](StringRef pass, const Any& unit) {
    const auto* functions = any_cast<const LazyCallGraph::SCC*>(&unit);
    return functions == nullptr || pass != "ArgumentPromotionPass" ||
           none_of(**functions, mayBeGivenLds);
  });
}

} // namespace ldsrace::passes
