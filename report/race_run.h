// What the race check found in one run of a program, in the terms of its source.
#pragma once

#include "report/report.h"

#include <array>
#include <compare>

namespace ldsrace::report {

struct SourceFrame {
  std::string file; ///< Empty without debug information.
  uint32_t line = 0;
  uint32_t column = 0;
  std::string function;

  auto operator<=>(const SourceFrame&) const = default;
};

/// An inlining chain, innermost frame first.
using SourceStack = std::vector<SourceFrame>;

bool isHipHeader(std::string_view file);
/// The innermost frame outside HIP's own headers.
SourceFrame userFrame(const SourceStack& stack);
/// `file:line:column`, or the function's name without debug information.
std::string locationOf(const SourceStack& stack);

struct Access {
  std::string action; ///< Such as "atomic write".
  uint32_t bytes = 0; ///< 0 if unknown.
  uint32_t wave = 0;
  std::array<uint32_t, 3> thread{};
  SourceStack stack;
  std::vector<SourceFrame> mergedWith; ///< Accesses that the optimiser made part of this one.
  SourceStack lastBarrier;             ///< Empty before the first.
  std::string instruction; ///< Its place and text, where the detector sees machine code.
};

/// All occurrences of one fault at one site or pair of sites. The details are those of the first.
struct LdsFinding {
  enum class Kind { Race, LaneConflict, OutOfBounds, PossibleRace, MissingWait, ChangedValue };

  Kind kind = Kind::Race;
  std::string detector = "runtime";
  std::string kernel; ///< Mangled.
  std::array<uint32_t, 3> workgroup{};
  uint32_t address = 0;
  uint32_t ldsBytes = 0;
  std::string variable; ///< Empty if unknown.
  std::optional<uint32_t> variableOffset;
  Access first;  ///< The one that stands first in the source.
  Access second; ///< The same as `first` where there is only one side.
  std::string advice;
  uint64_t count = 0;
  std::optional<std::string> suppression;

  [[nodiscard]] bool isRace() const {
    return kind == Kind::Race || kind == Kind::LaneConflict || kind == Kind::ChangedValue;
  }
  [[nodiscard]] bool hasTwoSides() const {
    return kind != Kind::OutOfBounds && kind != Kind::ChangedValue;
  }
  /// Which access came first is an accident of the schedule.
  void putInSourceOrder();
};

struct KernelCoverage {
  enum class Status { Checked, NoLds, Excluded, Unchecked };

  std::string kernel; ///< Mangled.
  Status status = Status::Checked;
  uint64_t launches = 0;
  uint32_t accessSites = 0;
  uint32_t barrierSites = 0;
  uint32_t unsupportedSites = 0;
  /// The access sites that some launch checked as it ran. The others were proven before each
  /// launch.
  uint32_t checkedSites = 0;
  /// Of a workgroup, if all launches are known to have had the same.
  std::optional<std::array<uint32_t, 3>> shape;
};

/// One reason why a run cannot pass.
struct Gap {
  std::string code;
  std::string text;
  std::string uncheckedKernel; ///< Mangled. Set where checking that kernel would close the gap.

  bool operator==(const Gap&) const = default;
};

struct RaceRun {
  std::string target = "gfx950";
  std::vector<LdsFinding> findings;
  std::vector<KernelCoverage> kernels;
  std::vector<Gap> gaps;
  std::vector<std::string> exclusions;      ///< Filters, attributes and suppression files in force.
  std::optional<uint32_t> perturbationSeed; ///< Set if some code was only perturbed.

  void addGap(Gap gap);
  [[nodiscard]] uint64_t launches(KernelCoverage::Status status) const;
  [[nodiscard]] uint64_t launches() const;
  /// `gaps`, and one more if nothing ran that could be checked.
  [[nodiscard]] std::vector<Gap> allGaps() const;
  /// Why finding no race is no pass, if code was perturbed and that is what happened.
  [[nodiscard]] std::optional<std::string> perturbationWarning() const;
  [[nodiscard]] Verdict verdict() const;
};

inline constexpr const char* timeoutCode = "timeout";

/// A pass if there are none, and otherwise an error with all of them as its reason.
Outcome outcomeOfGaps(std::span<const Gap> gaps);

/// None for 0. A negative code is minus the number of the signal that ended the program.
std::optional<Gap> gapOfReturnCode(int code);

std::string demangle(const std::string& symbol);

} // namespace ldsrace::report
