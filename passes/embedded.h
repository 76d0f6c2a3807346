// Files that the build puts into the plugin.
#pragma once

#include <llvm/IR/Module.h>

#include <memory>

namespace ldsrace::passes {

/// The device runtime's bitcode.
llvm::StringRef amdRuntime();
llvm::StringRef nvidiaRuntime();

/// These are ready to be linked into `module`.
std::unique_ptr<llvm::Module> loadDeviceRuntime(const llvm::Module& module);
std::unique_ptr<llvm::Module> loadFpsanRuntime(const llvm::Module& module);
std::unique_ptr<llvm::Module> loadHostResolver(const llvm::Module& module);

/// Links in what `module` uses of `library`, as its private copy.
void linkPrivately(llvm::Module& module, std::unique_ptr<llvm::Module> library);

/// Withdraws the promise to do without the thread's position, which the device runtimes read.
void allowRuntimeItsInputs(llvm::Function& function);

/// The functions that the host runtime exports.
llvm::SmallVector<llvm::StringRef> interceptedFunctions();

} // namespace ldsrace::passes
