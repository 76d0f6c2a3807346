#include "isa/source_lines.h"

#include <llvm/DebugInfo/DWARF/DWARFContext.h>

using namespace llvm;

namespace ldsrace::isa {

SourceLines::SourceLines(const CodeObject& object) : object(object) {}
SourceLines::~SourceLines() = default;

std::vector<SourceFrame> SourceLines::framesAt(uint64_t address) {
  const Section* section = object.sectionAt(address);
  if (!section)
    return {};
  if (!dwarf) // Damaged debug information costs the lines, and nothing else.
    dwarf = DWARFContext::create(object.file(), DWARFContext::ProcessDebugRelocations::Process,
                                 nullptr, "", consumeError, consumeError);
  DIInliningInfo inlining = dwarf->getInliningInfoForAddress(
      {object.isRelocatable() ? address - section->address : address, section->index},
      {DILineInfoSpecifier::FileLineInfoKind::AbsoluteFilePath, DINameKind::ShortName});
  std::vector<SourceFrame> frames;
  for (unsigned index = 0; index < inlining.getNumberOfFrames(); ++index) {
    const DILineInfo& frame = inlining.getFrame(index);
    if (frame.FileName == DILineInfo::BadString)
      continue;
    bool named = frame.FunctionName != DILineInfo::BadString;
    frames.push_back({named ? frame.FunctionName : "", frame.FileName, frame.Line, frame.Column});
  }
  return frames;
}

} // namespace ldsrace::isa
