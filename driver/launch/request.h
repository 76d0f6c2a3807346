// What the user asked `ldsrace launch` for, from the command line, a launch file or a Triton cache.
// Every function in this folder reports bad input by throwing std::invalid_argument.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace ldsrace::driver {

using Dimensions = std::array<uint32_t, 3>;

/// Something said about one parameter.
struct Assignment {
  /// Its name or index; empty for the one after the last.
  std::string parameter;
  std::string value;
  /// What a relative path in the value is relative to.
  std::filesystem::path folder;
};

struct DeclaredParameter {
  std::string name;
  /// As Triton writes it: `i32`, `*fp16`.
  std::string type;
};

struct LaunchRequest {
  std::filesystem::path object;
  std::string kernel;
  /// In workgroups.
  std::optional<Dimensions> grid;
  std::optional<Dimensions> block;
  std::optional<uint64_t> dynamicLdsBytes;
  /// For hipLimitStackSize; 0 leaves it alone.
  uint32_t stackBytes = 0;
  std::vector<Assignment> arguments;
  /// Their values are paths.
  std::vector<Assignment> outputs;
  std::optional<std::vector<DeclaredParameter>> signature;
  /// Whether a parameter without an argument gets zero, or a buffer of zeros.
  bool usesDefaults = false;
};

/// Reads a launch file or a Triton cache entry, or finds the one entry in a folder that has this
/// kernel name and hash prefix, where given. Any other path is just the object.
LaunchRequest readLaunchRequest(const std::filesystem::path& path, const std::string& kernel,
                                const std::string& cacheHash);

/// The `signature` of a JSON file.
std::vector<DeclaredParameter> readLaunchSpec(const std::filesystem::path& path);

/// Reads `X`, `X,Y` or `X,Y,Z`. `what` is for the message.
Dimensions parseDimensions(const std::string& text, const std::string& what);

/// Reads `VALUE` or `PARAMETER=VALUE`.
Assignment parseAssignment(const std::string& text);

} // namespace ldsrace::driver
