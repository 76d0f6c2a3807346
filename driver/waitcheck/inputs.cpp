#include "driver/waitcheck/inputs.h"

#include "isa/assembler.h"
#include "isa/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/MemoryBuffer.h>
#include <llvm/Support/Path.h>
#include <llvm/Support/Regex.h>

using namespace llvm;

namespace ldsrace::driver {
namespace {

bool hasExtension(StringRef path, std::initializer_list<StringRef> extensions) {
  return is_contained(extensions, sys::path::extension(path));
}

void listDirectory(const std::string& path, std::vector<InputFile>& files) {
  std::error_code error;
  std::vector<sys::fs::directory_entry> entries;
  for (sys::fs::directory_iterator entry(path, error, /*follow_symlinks=*/false), end;
       !error && entry != end; entry.increment(error))
    entries.push_back(*entry);
  if (error)
    files.push_back({path, true, error.message()});
  std::ranges::sort(entries, {}, &sys::fs::directory_entry::path);
  for (const sys::fs::directory_entry& entry : entries) {
    if (entry.type() == sys::fs::file_type::directory_file)
      listDirectory(entry.path(), files);
    else if (entry.type() == sys::fs::file_type::regular_file ||
             sys::fs::is_regular_file(entry.path()))
      files.push_back({entry.path(), false});
  }
}

/// `.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"` must agree with the assembler's settings.
Expected<std::string> assembleFile(StringRef path, StringRef text, StringRef targetId) {
  SmallVector<StringRef> groups;
  if (Regex(R"(^[[:space:]]*\.amdgcn_target[[:space:]]+"[^"]*--([^"]*)\")", Regex::Newline)
          .match(text, &groups))
    targetId = groups[1];
  auto [processor, settings] = targetId.split(':');
  std::vector<std::string> features;
  for (StringRef setting : split(settings, ':'))
    if (!setting.empty())
      features.push_back((setting.take_back() + setting.drop_back()).str());
  isa::initializeLlvmTarget();
  auto target = isa::McTarget::create(processor, join(features, ","));
  if (!target)
    return target.takeError();
  return isa::assembleObject(**target, text, path);
}

} // namespace

std::vector<InputFile> listInputs(const std::vector<std::string>& paths) {
  std::vector<InputFile> files;
  for (const std::string& path : paths) {
    if (sys::fs::is_directory(path))
      listDirectory(path, files);
    else
      files.push_back({path});
  }
  return files;
}

Error forEachImageIn(const InputFile& file, StringRef assemblyTarget,
                     function_ref<void(isa::Image)> visit) {
  if (!file.error.empty())
    return isa::failure(file.error);
  // A small file is read sooner than it is mapped. LLVM never maps what is both of these.
  uint64_t size = 0;
  bool isSmall = !sys::fs::file_size(file.path, size) && size < (1 << 20);
  auto buffer = MemoryBuffer::getFile(file.path, /*IsText=*/false,
                                      /*RequiresNullTerminator=*/isSmall, /*IsVolatile=*/isSmall);
  if (!buffer)
    return errorCodeToError(buffer.getError());
  StringRef bytes = (*buffer)->getBuffer();
  std::string assembled;
  if (!bytes.empty() && !isa::isContainer(bytes) &&
      hasExtension(file.path, {".s", ".S", ".asm", ".amdgcn"})) {
    if (Error error = assembleFile(file.path, bytes, assemblyTarget).moveInto(assembled))
      return error;
    bytes = assembled;
  }
  bool mustHoldCode = file.wasNamed || hasExtension(file.path, {".co", ".hsaco"});
  if (!mustHoldCode && !isa::isContainer(bytes))
    return Error::success();
  bool holdsCode = false;
  if (Error error = isa::forEachImage(bytes, [&](isa::Image image) {
        holdsCode = true;
        visit(std::move(image));
      }))
    return error;
  return holdsCode || !mustHoldCode ? Error::success()
                                    : isa::failure("no AMDGPU code in this file");
}

} // namespace ldsrace::driver
