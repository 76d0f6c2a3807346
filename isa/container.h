// Finds AMDGPU code objects in whatever holds them.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Error.h>

#include <memory>
#include <string>
#include <vector>

namespace ldsrace::isa {

/// The bytes of one device image: normally an ELF code object, but a bundle may hold bitcode.
struct Image {
  llvm::StringRef bytes;
  /// Keeps decompressed bytes alive. Null where `bytes` lies in the caller's memory.
  std::shared_ptr<const void> storage;
  /// Such as `hipv4-amdgcn-amd-amdhsa--gfx950:xnack-`. Empty outside a bundle.
  std::string bundleId;
};

/// Visits the device images, for every target, of a raw code object, a plain or compressed offload
/// bundle, a host executable, library or object, or a static archive. Anything else is an error.
llvm::Error forEachImage(llvm::StringRef container, llvm::function_ref<void(Image)> visit);

/// The images that forEachImage visits.
llvm::Expected<std::vector<Image>> findImages(llvm::StringRef container);

/// The extent, read from its headers, of the bundle or code object that starts at `start`.
llvm::Expected<llvm::StringRef> containerAt(const void* start);

/// Whether `bytes` begins like something that forEachImage reads.
bool isContainer(llvm::StringRef bytes);

} // namespace ldsrace::isa
