// Files as a sweep needs them: hashed, replaced in one step, and locked between processes.
#pragma once

#include "report/input/json_reader.h"

namespace llvm::json {
class Value;
} // namespace llvm::json

namespace ldsrace::sweep {

namespace fs = std::filesystem;
using report::Field;
using report::InputError;

inline constexpr const char* defaultReportName = "sanitizer_report.json";
/// Of a recipe, a baseline file, or one of our own records.
inline constexpr uint64_t maxDocumentMib = 16;

std::string sha256Of(std::string_view bytes);
/// None for a file that is missing, unreadable or not regular. An unchanged file is hashed once.
std::optional<std::string> sha256OfFile(const fs::path& file);
/// Differs for any two different lists.
std::string sha256OfList(const std::vector<std::string>& parts);

/// A reader sees the old file or the whole new one. Missing folders are created.
void writeFile(const fs::path& file, std::string_view bytes);
void writeJson(const fs::path& file, const llvm::json::Value& value);
/// Like writeFile, and keeps the permissions.
void copyFile(const fs::path& from, const fs::path& to);
report::Document readJson(const fs::path& file);
/// For changing a file that readJson accepts.
llvm::json::Value readEditableJson(const fs::path& file);
/// A JSON string, whatever the bytes.
llvm::json::Value jsonText(const std::string& bytes);

/// The regular files under a folder, relative to it and sorted. Links are not followed.
std::vector<fs::path> filesUnder(const fs::path& folder);
bool isWithin(const fs::path& path, const fs::path& folder);
/// Whether the path is relative, and names something under the folder that it is joined to.
bool staysInside(const fs::path& path);

/// The words as a POSIX shell would need them.
std::string shellWords(const std::vector<std::string>& words);
/// Now, as in 2026-11-07T03:00:00Z.
std::string timestamp();

/// Creates a folder, and waits until no other process holds it.
class FolderLock {
public:
  explicit FolderLock(const fs::path& folder);
  FolderLock(const FolderLock&) = delete;
  FolderLock& operator=(const FolderLock&) = delete;
  ~FolderLock();

private:
  int descriptor;
};

} // namespace ldsrace::sweep
