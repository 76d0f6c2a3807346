#pragma once

#include <filesystem>
#include <fstream>
#include <map>
#include <string>
#include <vector>

namespace ldsrace::report {

/// The source files that findings quote, each read once.
class SourceFiles {
public:
  /// Empty if the file cannot be read.
  const std::vector<std::string>& linesOf(const std::string& path) {
    auto [entry, isNew] = files.try_emplace(path);
    if (std::error_code ignored; isNew && std::filesystem::is_regular_file(path, ignored)) {
      std::ifstream source(path);
      for (std::string line; std::getline(source, line);)
        entry->second.push_back(line.substr(0, line.find_last_not_of('\r') + 1));
    }
    return entry->second;
  }

private:
  std::map<std::string, std::vector<std::string>> files;
};

} // namespace ldsrace::report
