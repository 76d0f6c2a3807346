#include "driver/sweep/run/sweep_plan.h"

#include "driver/sweep/run/run_area.h"
#include "report/json_writer.h"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

namespace ldsrace::sweep {
namespace {

constexpr const char* manifestSchema = "ldsrace.sweep/1";

void addCase(SweepPlan& plan, const std::string& name, const fs::path& recipe) {
  if (name.empty() || name.starts_with('.') || name != report::withValidUtf8(name))
    throw std::invalid_argument(recipe.string() + ": a case cannot be named after this file");
  auto [entry, isNew] = plan.emplace(name, recipe);
  if (!isNew && !fs::equivalent(entry->second, recipe))
    throw std::invalid_argument(fmt::format("{} and {} would both be the case '{}'",
                                            entry->second.string(), recipe.string(), name));
}

void addFolder(SweepPlan& plan, const fs::path& folder) {
  size_t found = 0;
  for (auto entry = fs::recursive_directory_iterator(folder); entry != end(entry); ++entry) {
    fs::path path = *entry;
    // Earlier results hold copies of recipes.
    if (path.filename().string().starts_with('.') || (entry->is_directory() && isRunArea(path))) {
      entry.disable_recursion_pending();
    } else if (entry->is_regular_file() &&
               (path.extension() == ".yaml" || path.extension() == ".yml")) {
      addCase(plan, path.lexically_relative(folder).replace_extension(), path);
      ++found;
    }
  }
  if (found == 0)
    throw std::invalid_argument(folder.string() + " holds no .yaml recipe");
}

void copyCase(const fs::path& from, const fs::path& to) {
  if (fs::exists(to) && fs::equivalent(from, to))
    return;
  clearRunArea(to);
  std::vector<fs::path> files = runAreaFiles(from);
  files.push_back(reportFileOf(from).lexically_relative(from));
  for (const fs::path& file : files)
    copyFile(from / file, to / file);
}

} // namespace

SweepPlan planSweep(const std::vector<std::string>& recipes) {
  SweepPlan plan;
  for (const fs::path path : recipes) {
    if (fs::is_directory(path))
      addFolder(plan, path);
    else
      addCase(plan, path.stem(), path);
  }
  return plan;
}

SweepPlan shardOf(const SweepPlan& plan, const std::string& shard) {
  auto [first, second] = llvm::StringRef(shard).split('/');
  uint64_t index = 0, count = 0;
  if (first.getAsInteger(10, index) || second.getAsInteger(10, count) || index < 1 || index > count)
    throw std::invalid_argument("--shard takes I/N with I from 1 to N, not '" + shard + "'");
  SweepPlan part;
  for (uint64_t position = 0; const auto& entry : plan)
    if (position++ % count == index - 1)
      part.insert(entry);
  return part;
}

void writeManifest(const fs::path& results, const SweepPlan& plan) {
  llvm::json::Array names;
  for (const auto& [name, recipe] : plan)
    names.push_back(name);
  writeJson(results / manifestName,
            llvm::json::Object{{"schema", manifestSchema}, {"cases", std::move(names)}});
}

std::vector<std::string> plannedCases(const fs::path& results) {
  std::vector<std::string> names;
  if (!fs::exists(results / manifestName))
    return names;
  report::Document document = readJson(results / manifestName);
  if (std::optional<Field> schema = document.root().find("schema");
      !schema || schema->scalar() != manifestSchema)
    return names;
  for (const Field& name : document.root()["cases"].items()) {
    name.require(staysInside(name.string()), "must be a folder within the results");
    names.push_back(name.string());
  }
  return names;
}

std::vector<std::string> mergeShards(const std::vector<std::string>& shards,
                                     const fs::path& results) {
  std::vector<std::string> names = plannedCases(shards.front());
  for (const std::string& shard : shards)
    if (names.empty() || plannedCases(shard) != names)
      throw InputError(shard, 0,
                       names.empty() ? "these are not the results of a sweep with --shard"
                                     : "these results have other cases than " + shards.front());
  copyFile(fs::path(shards.front()) / manifestName, results / manifestName);

  std::vector<std::string> problems;
  for (const std::string& name : names) {
    std::vector<fs::path> copies;
    for (const fs::path shard : shards)
      if (fs::exists(reportFileOf(shard / name)))
        copies.push_back(shard / name);
    if (copies.size() == 1) {
      copyCase(copies.front(), results / name);
      continue;
    }
    problems.push_back(fmt::format("{} shards have a report of {}", copies.size(), name));
    if (copies.empty())
      clearRunArea(results / name); // An older one would hide the loss from the gate.
  }
  return problems;
}

} // namespace ldsrace::sweep
