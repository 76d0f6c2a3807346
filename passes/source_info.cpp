#include "passes/source_info.h"

#include "report/race_run.h"

#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace ldsrace::passes {

std::string pathOf(const DIScope& scope) {
  SmallString<256> path;
  if (!sys::path::is_absolute(scope.getFilename()))
    path = scope.getDirectory();
  sys::path::append(path, scope.getFilename());
  sys::path::remove_dots(path);
  return path.str().str();
}

std::string nameOf(const DISubprogram& function) {
  std::string name = function.getName().str();
  for (const DIScope* scope = function.getScope(); scope != nullptr; scope = scope->getScope())
    if (llvm::isa<DINamespace, DICompositeType, DISubprogram>(scope) && !scope->getName().empty())
      name.insert(0, scope->getName().str() + "::");
  return name;
}

std::string nameOf(const Function& function) {
  const DISubprogram* described = function.getSubprogram();
  return described != nullptr ? nameOf(*described) : demangle(function.getName());
}

std::string nameOf(const GlobalVariable& variable) {
  SmallVector<DIGlobalVariableExpression*> described;
  variable.getDebugInfo(described);
  if (!described.empty())
    return described[0]->getVariable()->getName().str();
  std::string name = demangle(variable.getName());
  size_t scopeEnd = name.rfind("::");
  return scopeEnd == std::string::npos ? name : name.substr(scopeEnd + 2);
}

bool isInHipHeader(const DIScope& scope) { return report::isHipHeader(pathOf(scope)); }

} // namespace ldsrace::passes
