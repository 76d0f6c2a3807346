#include "simulator/hip/observation.h"

#include "runtime/proven_copy.h"
#include "runtime/results/options.h"
#include "simulator/hip/event_log.h"
#include "simulator/hip/process.h"
#include "simulator/observers/finding_json.h"

namespace ldsrace::hip {
namespace {

const runtime::Options& checkerOptions() {
  static const runtime::Options options = [] {
    try {
      return runtime::Options::fromEnvironment();
    } catch (const std::invalid_argument& error) {
      reportFault(error.what());
      return runtime::Options();
    }
  }();
  return options;
}

bool isInstrumented(const sim::Module& module, const sim::Kernel& kernel) {
  const std::string name(runtime::sourceKernelOf(kernel.name));
  return module.findSymbol(name + runtime::functionSymbolSuffix).has_value();
}

void logFinding(const report::LdsFinding& finding) {
  LogLine({{"event", "finding"}, {"finding", observer::toJson(finding)}}).write();
  const runtime::Options& options = checkerOptions();
  if (options.haltOnRace && finding.isRace() && !options.suppressions.match(finding)) {
    std::fflush(nullptr);
    std::_Exit(static_cast<int>(options.exitCode));
  }
}

} // namespace

/// It keeps its events, since writing one out as JSON costs more than a small launch.
class ModuleObserver::ObservedKernel {
public:
  ObservedKernel(std::shared_ptr<observer::Code> code, const std::string& kernel)
      : name(validText(kernel)), observer(std::move(code), kernel, logFinding) {}

  sim::LaunchResult launch(sim::Dispatch dispatch) {
    (dispatch.kernel->staticLdsBytes + dispatch.dynamicLdsBytes != 0 ? beginsWithLds
                                                                     : beginsWithoutLds)
        .write();
    dispatch.observation = observer.observation();
    sim::LaunchResult result = sim::launch(addressSpace(), dispatch, simulatorOptions());
    const report::KernelCoverage coverage = observer.endLaunch();
    if (!result.fault)
      end(coverage.accessSites, coverage.barrierSites, observer.hasDroppedFindings()).write();
    return result;
  }

private:
  [[nodiscard]] LogLine beginning(bool hasLds) const {
    return LogLine({{"event", "observing"}, {"name", name}, {"has_lds", hasLds}});
  }

  const LogLine& end(uint32_t accessSites, uint32_t barrierSites, bool isFull) {
    const std::scoped_lock lock(mutex);
    std::optional<LogLine>& event = ends[{accessSites, barrierSites, isFull}];
    if (!event)
      event = LogLine({{"event", "observed"},
                       {"name", name},
                       {"access_sites", accessSites},
                       {"barrier_sites", barrierSites},
                       {"findings_full", isFull}});
    return *event;
  }

  const std::string name;
  observer::KernelObserver observer;
  const LogLine beginsWithLds = beginning(true);
  const LogLine beginsWithoutLds = beginning(false);
  std::mutex mutex;
  std::map<std::tuple<uint32_t, uint32_t, bool>, std::optional<LogLine>> ends;
};

ModuleObserver::ModuleObserver(const sim::Module& module) : module(module) {}

ModuleObserver::~ModuleObserver() = default;

ModuleObserver::ObservedKernel* ModuleObserver::find(const sim::Kernel& kernel) {
  const std::scoped_lock lock(mutex);
  const auto [entry, isNew] = kernels.try_emplace(&kernel);
  if (isNew && !isInstrumented(module, kernel) && !checkerOptions().excludes(kernel.name)) {
    if (!code)
      code = observer::readCode(module.object());
    entry->second = std::make_unique<ObservedKernel>(code, kernel.name);
  }
  return entry->second.get();
}

sim::LaunchResult ModuleObserver::launch(sim::Dispatch dispatch) {
  if (ObservedKernel* observed = observesKernels() ? find(*dispatch.kernel) : nullptr)
    return observed->launch(std::move(dispatch));
  return sim::launch(addressSpace(), dispatch, simulatorOptions());
}

} // namespace ldsrace::hip
