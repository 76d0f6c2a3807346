// The result of a checking command, in the terms of aorta.sanitizer_report/0.1.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace ldsrace::report {

using StringMap = std::map<std::string, std::string>;

/// In rising order: a report's verdict is the highest of its checks'.
enum class Verdict { Pass, NotChecked, Warn, Error, Fail };
enum class State { Ran, NotChecked, Error, TimedOut };
enum class Severity { Warning, Race, Error };

struct Finding {
  Severity severity = Severity::Warning;
  std::string code;
  std::string message;
  std::optional<std::string> kernelName;
  std::optional<std::string> codeObject;
  std::optional<uint64_t> entryOffset;
  StringMap metadata;
};

struct KernelIdentity {
  std::string name;
  std::optional<std::string> codeObject;
  std::optional<std::string> codeObjectSha256;
  std::optional<uint64_t> codeObjectIndex;
  std::optional<uint64_t> entryOffset;
};

/// What a check, or its part for one kernel, came to.
struct Outcome {
  State state = State::Ran;
  Verdict verdict = Verdict::Pass;
  std::optional<std::string> reason;
  std::optional<int> returnCode;
  std::vector<Finding> findings;
  bool findingsTruncated = false;
};

struct KernelResult {
  KernelIdentity identity;
  Outcome outcome;
};

struct Coverage {
  std::string objectId;
  bool applicable = true; ///< False where there was nothing to check.
  bool staticComplete = true;
  bool dynamicComplete = true;
  uint64_t unsupported = 0;
  std::optional<std::string> access; ///< "checked/found" sites.
  StringMap fields;
};

struct Check {
  std::string sanitizer;
  Outcome outcome; ///< Its findings include those of the kernel results.
  std::vector<KernelResult> kernelResults;
  std::vector<Coverage> coverage;
  StringMap backend;
};

struct WorklistEntry {
  KernelIdentity identity;
  uint64_t dispatchCount = 1;
  std::string source;
};

struct Report {
  std::string target = "gfx950";
  std::vector<WorklistEntry> worklist; ///< No two entries may have the same identity.
  std::vector<Check> checks;

  [[nodiscard]] Verdict verdict() const;
};

} // namespace ldsrace::report
