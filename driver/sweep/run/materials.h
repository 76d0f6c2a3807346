// Everything that a case's verdict depends on: what is built for it, and what it was given.
#pragma once

#include "driver/sweep/run/build_cache.h"

#include <set>

namespace ldsrace::sweep {

class Materials {
public:
  /// Builds what the recipe asks for. A failure is kept in `buildError`.
  Materials(const Recipe& recipe, const Workspace& workspace);

  /// Adds the objects of the selected kernels, which can be selected only after the builds.
  void addObjectsOf(const report::Report& selection);

  /// The file to scan for missing waits: for what we built with the plugin, the same code built
  /// without it, since instrumentation adds waits of its own.
  [[nodiscard]] fs::path uninstrumented(const fs::path& file) const;

  /// Changes with the contents of what is checked, and not with paths or with the tool.
  [[nodiscard]] std::string objectSha256() const;
  /// Changes with anything that could change the report.
  [[nodiscard]] std::string fingerprint(const Settings& settings) const;

  const Recipe& recipe;
  std::optional<std::string> buildError;
  std::vector<std::string> command; ///< What the race check runs, if not only launch files.
  std::vector<fs::path> launchedObjects;
  std::vector<Artifact> artifacts;
  std::set<fs::path> inputs;   ///< Text, which the run area keeps.
  std::set<fs::path> prebuilt; ///< Programs, objects and data, which it does not.

private:
  void buildAll(const Workspace& workspace);
  void addLaunchFile(const fs::path& file);
  void addPrebuilt(const fs::path& file);

  std::vector<BuildStep> steps;
  std::map<fs::path, fs::path> plainTwins;
};

} // namespace ldsrace::sweep
