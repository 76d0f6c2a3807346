// Which cases a sweep has, how they are dealt to shards, and how shards come together again.
#pragma once

#include "driver/sweep/files.h"

namespace ldsrace::sweep {

/// Lists every case of a sweep, those of other shards too, so that a lost one is noticed.
inline constexpr const char* manifestName = "sweep.json";

/// Recipe files by the name of their case.
using SweepPlan = std::map<std::string, fs::path>;

/// A file's case is named after its stem. A folder gives all the YAML files under it, each named
/// by its path there. Throws std::invalid_argument.
SweepPlan planSweep(const std::vector<std::string>& recipes);

/// The part of a plan that `I/N` names, where I counts from 1. Throws std::invalid_argument.
SweepPlan shardOf(const SweepPlan& plan, const std::string& shard);

void writeManifest(const fs::path& results, const SweepPlan& plan);
/// Empty if there is no manifest.
std::vector<std::string> plannedCases(const fs::path& results);

/// Copies the shards' cases to `results`, and returns what is wrong: cases that are in no shard, or
/// in two. Throws InputError if they are not shards of one sweep.
std::vector<std::string> mergeShards(const std::vector<std::string>& shards,
                                     const fs::path& results);

} // namespace ldsrace::sweep
