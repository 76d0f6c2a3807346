#pragma once

#include <cstdlib>
#include <filesystem>

namespace ldsrace::driver {

/// A new folder, which goes away with this object.
class ScratchFolder {
public:
  explicit ScratchFolder(
      const std::filesystem::path& parent = std::filesystem::temp_directory_path()) {
    std::string name = parent / "ldsrace-XXXXXX";
    if (mkdtemp(name.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(),
                              "cannot create a folder in " + parent.string());
    folder = name;
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }

  [[nodiscard]] const std::filesystem::path& path() const { return folder; }

private:
  std::filesystem::path folder;
};

} // namespace ldsrace::driver
