#include "simulator/observers/code.h"

#include <fmt/format.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/Support/Regex.h>

namespace ldsrace::observer {
namespace {

void classify(llvm::StringRef mnemonic, Op& op) {
  auto hasAny = [&](std::initializer_list<llvm::StringRef> parts) {
    return llvm::any_of(parts, [&](llvm::StringRef part) { return mnemonic.contains(part); });
  };
  using enum Op::Chooses;
  op.chooses = llvm::StringSwitch<Op::Chooses>(mnemonic)
                   .StartsWith("v_cndmask", ByLane)
                   .StartsWith("s_cselect_", ByScc)
                   .Case("s_and_b64", And)
                   .Case("s_andn2_b64", AndNot)
                   .Case("s_or_b64", Or)
                   .Case("s_orn2_b64", OrNot)
                   .Default(Not);
  op.crossesLanes = hasAny({"_dpp", "mfma", "lane", "permute", "swizzle", "_tr_"});
  op.isSwap = hasAny({"cmpst", "wrxchg", "atomic_swap", "atomic_cmpswap"});
  op.isScratch = mnemonic.starts_with("scratch_");
  op.sleeps = mnemonic == "s_sleep";
}

} // namespace

std::optional<isa::Decoded> Code::decode(uint32_t address) {
  if (!disassembler) {
    // The simulator has made one for the same processor.
    disassembler = llvm::cantFail(isa::Disassembler::create(object.target()));
    describer.emplace(disassembler->target());
  }
  const isa::Section* section = object.sectionAt(address);
  if (!section || !section->isCode || address - section->address >= section->bytes.size())
    return std::nullopt;
  return disassembler->decode(section->bytes.drop_front(address - section->address));
}

const Op* Code::at(uint32_t address) {
  const std::scoped_lock lock(mutex);
  if (const auto known = ops.find(address); known != ops.end())
    return &known->second;
  const std::optional<isa::Decoded> decoded = decode(address);
  if (!decoded)
    return nullptr;
  Op& op = ops[address] =
      Op{describer->describe(decoded->instruction), address, address + decoded->length};
  classify(disassembler->mnemonic(*decoded), op);
  return &op;
}

std::string Code::offsetOf(uint32_t address) const {
  const isa::Section& section = *object.sectionAt(address);
  return fmt::format("{}+{:#x}", section.name.str(), address - section.address);
}

std::string Code::describe(uint32_t address) {
  const std::scoped_lock lock(mutex);
  const std::optional<isa::Decoded> decoded = decode(address);
  return offsetOf(address) + (decoded ? ": " + disassembler->text(*decoded) : "");
}

report::SourceStack Code::stackAt(uint32_t address) {
  const std::scoped_lock lock(mutex);
  report::SourceStack stack;
  for (const isa::SourceFrame& frame : lines.framesAt(address))
    stack.push_back({frame.file, frame.line, frame.column, frame.function});
  if (stack.empty())
    stack.push_back({.function = offsetOf(address)});
  return stack;
}

bool Code::isAtomicInSource(uint32_t address) {
  static const llvm::Regex builtin("^__((hip|scoped|c11|opencl)_)?atomic_");
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = atomicInSource.try_emplace(address);
  if (!isNew)
    return entry->second;
  const std::vector<isa::SourceFrame> frames = lines.framesAt(address);
  if (frames.empty())
    return false;
  const std::vector<std::string>& text = sources.linesOf(frames.front().file);
  const size_t line = frames.front().line - 1;
  return entry->second =
             line < text.size() &&
             builtin.match(llvm::StringRef(text[line]).substr(frames.front().column - 1));
}

} // namespace ldsrace::observer
