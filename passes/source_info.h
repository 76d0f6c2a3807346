// What debug information says about a function, an instruction or a variable.
#pragma once

#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/Function.h>
#include <llvm/IR/GlobalVariable.h>

namespace ldsrace::passes {

std::string pathOf(const llvm::DIScope& scope);
/// With its namespaces and classes.
std::string nameOf(const llvm::DISubprogram& function);
std::string nameOf(const llvm::Function& function);
std::string nameOf(const llvm::GlobalVariable& variable);

bool isInHipHeader(const llvm::DIScope& scope);

} // namespace ldsrace::passes
