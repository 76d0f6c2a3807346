// LLVM's machine-code tables for one AMDGPU processor.
#pragma once

#include <llvm/ADT/StringRef.h>
#include <llvm/MC/MCTargetOptions.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string>

namespace llvm {
class MCAsmInfo;
class MCContext;
class MCInst;
class MCInstPrinter;
class MCInstrInfo;
class MCRegisterInfo;
class MCSubtargetInfo;
class SourceMgr;
class Target;
} // namespace llvm

namespace ldsrace::isa {

/// Whether ldsrace knows the processor's instructions and wait counters.
bool isSupportedTarget(llvm::StringRef processor);

/// Registers LLVM's AMDGPU target, once. Programs need it; in a compiler it is already done.
void initializeLlvmTarget();

/// For one thread at a time.
class McTarget {
public:
  /// The AMDGPU target must be registered. `features` is like `+xnack,-sramecc`.
  static llvm::Expected<std::unique_ptr<McTarget>> create(llvm::StringRef processor,
                                                          llvm::StringRef features = "");
  ~McTarget();

  [[nodiscard]] std::unique_ptr<llvm::MCContext>
  createContext(const llvm::SourceMgr* sources = nullptr) const;

  /// The instruction in assembly syntax.
  [[nodiscard]] std::string print(const llvm::MCInst& instruction) const;

  const llvm::Target* target = nullptr;
  llvm::MCTargetOptions options;
  std::unique_ptr<llvm::MCRegisterInfo> registers;
  std::unique_ptr<llvm::MCInstrInfo> instructions;
  std::unique_ptr<llvm::MCAsmInfo> syntax;
  std::unique_ptr<llvm::MCSubtargetInfo> subtarget;
  std::unique_ptr<llvm::MCInstPrinter> printer;
};

} // namespace ldsrace::isa
