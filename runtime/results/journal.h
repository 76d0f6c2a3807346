// All that one process has learnt: which kernels it launched, their site tables, and its findings.
//
// Under `ldsrace run` a journal is a file that is up to date at every moment, so that the driver
// can read it however the process ends. The file starts with the Counters, which are mapped and
// which the device itself writes; one JSON object per line follows for each unit, kernel and gap.
#pragma once

#include "report/race_run.h"
#include "runtime/layout.h"
#include "runtime/site_table.h"

#include <deque>
#include <memory>

namespace ldsrace::runtime {

/// The folder in which each process creates its journal.
inline constexpr const char* journalFolderVariable = "LDSRACE_JOURNAL";

class Journal {
public:
  struct Unit {
    uint32_t firstSite = 0;
    SiteTable table;
  };

  struct Kernel {
    std::string symbol;
    report::KernelCoverage::Status status{};
    std::string problem;    ///< Why it is Unchecked.
    uint32_t firstSite = 0; ///< Its unit's, or 0 if it has none.
    uint32_t firstVariable = 0;
  };

  struct Counters {
    uint64_t format;
    FindingBuffer findings;
    uint64_t launches[FindingBuffer::kernelCapacity];     ///< By kernel id.
    uint32_t checkedSites[FindingBuffer::kernelCapacity]; ///< Likewise. The rest were proven.
    /// Likewise, the shape of a workgroup. Zeros, unless all launches are known to have the same.
    std::array<uint32_t, 3> shapes[FindingBuffer::kernelCapacity];
    uint32_t seed;         ///< Of perturbation.
    uint32_t mayBeRunning; ///< Some launch has not been waited for.
  };

  /// Tells our journals from those of other versions.
  static constexpr uint64_t ownFormat = uint64_t{sizeof(Counters)} << 32 | layoutVersion;

  /// These three throw std::runtime_error.
  static Journal inMemory();
  static Journal createIn(const std::string& folder);
  static Journal read(const std::string& path);

  /// The `add` functions throw std::runtime_error, at a limit or if the file cannot be written.
  const Unit& addUnit(const std::string& siteTable);
  /// Returns the kernel's id.
  uint32_t addKernel(Kernel kernel);
  void addGap(const report::Gap& gap);

  [[nodiscard]] Counters& counters() const { return *mapping; }
  [[nodiscard]] const std::vector<report::Gap>& gaps() const { return allGaps; }
  [[nodiscard]] uint32_t kernelCount() const { return kernels.size(); }
  /// Ids run from 1 to kernelCount().
  [[nodiscard]] const Kernel& kernel(uint32_t id) const { return kernels.at(id - 1); }
  [[nodiscard]] const std::deque<Unit>& allUnits() const { return units; }
  [[nodiscard]] const Unit* unitOf(uint32_t site) const;
  /// Null for a kernel that was built without the plugin.
  [[nodiscard]] const SiteTable::Kernel* tableEntryOf(const Kernel& kernel) const;

private:
  using File = std::unique_ptr<FILE, int (*)(FILE*)>;

  Journal(int descriptor, int protection, int flags);
  void append(const std::string& line);

  std::shared_ptr<Counters> mapping;
  File file{nullptr, &std::fclose};
  std::deque<Unit> units;
  std::deque<Kernel> kernels;
  std::vector<report::Gap> allGaps;
  uint32_t nextSite = 1;
  uint32_t nextVariable = 0;
};

} // namespace ldsrace::runtime
