// Where the other parts of ldsrace are, relative to this program.
#pragma once

#include <filesystem>

namespace ldsrace::driver {

inline std::filesystem::path programPath() { return std::filesystem::canonical("/proc/self/exe"); }
inline std::filesystem::path libraryFolder() {
  return programPath().parent_path().parent_path() / "lib";
}
inline std::filesystem::path pluginPath() { return libraryFolder() / "libldsrace.so"; }
/// The hipcc that the plugin was built for.
inline std::filesystem::path hipccPath() { return programPath().parent_path() / "hipcc"; }

} // namespace ldsrace::driver
