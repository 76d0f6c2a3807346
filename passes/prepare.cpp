#include "passes/prepare.h"

#include "passes/exclusions.h"
#include "passes/operations.h"
#include "passes/source_info.h"
#include "passes/target.h"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace ldsrace::passes {

/// At -O0 atomicAdd and __syncthreads are calls, so that all their uses would share one site, in a
/// header. Inlining them, and the header functions that call them, gives each use its own line.
static void inlineHipHeaderFunctions(Module& module) {
  auto staysOutOfLine = [](const Function& function) {
    return function.hasOptNone() && function.getSubprogram() != nullptr && !isKernel(function) &&
           isInHipHeader(*function.getSubprogram());
  };
  SetVector<Function*> functions;
  for (Function& function : module)
    if (staysOutOfLine(function) && !findOperations(function).empty())
      functions.insert(&function);
  for (size_t i = 0; i < functions.size(); ++i)
    for (User* user : functions[i]->users())
      if (auto* call = dyn_cast<CallBase>(user);
          call != nullptr && staysOutOfLine(*call->getFunction()))
        functions.insert(call->getFunction());

  for (Function* function : functions) {
    function->removeFnAttr(Attribute::OptimizeNone);
    function->removeFnAttr(Attribute::NoInline);
    function->addFnAttr(Attribute::AlwaysInline);
  }
}

void prepareDeviceModule(Module& module) {
  // LLVM would otherwise run a guarded LDS load in every lane, and so make up races.
  for (Function& function : module)
    if (!function.isDeclaration())
      function.addFnAttr(Attribute::SanitizeThread);
  inlineHipHeaderFunctions(module);
  rememberExclusions(module);
}

} // namespace ldsrace::passes
