// Maps code addresses to source lines through DWARF.
#pragma once

#include "isa/code_object.h"

namespace llvm {
class DWARFContext;
} // namespace llvm

namespace ldsrace::isa {

struct SourceFrame {
  std::string function;
  std::string file;
  unsigned line = 0;
  unsigned column = 0;
};

/// For one thread at a time. The code object must outlive it and stay where it is.
class SourceLines {
public:
  explicit SourceLines(const CodeObject& object);
  ~SourceLines();

  /// The inlined frames at `address`, innermost first. Empty without debug information.
  std::vector<SourceFrame> framesAt(uint64_t address);

private:
  const CodeObject& object;
  std::unique_ptr<llvm::DWARFContext> dwarf;
};

} // namespace ldsrace::isa
