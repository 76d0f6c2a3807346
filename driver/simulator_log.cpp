#include "driver/simulator_log.h"

#include <fmt/format.h>
#include <llvm/Support/JSON.h>

#include <fstream>

namespace ldsrace::driver {

SimulatorLog SimulatorLog::read(const std::string& path) {
  SimulatorLog log;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::optional<llvm::json::Value> value = llvm::expectedToOptional(llvm::json::parse(line));
    const llvm::json::Object* entry = value ? value->getAsObject() : nullptr;
    llvm::StringRef event = entry != nullptr ? entry->getString("event").value_or("") : "";
    if (event == "kernel") {
      log.kernels.insert(entry->getString("name").value_or("").str());
    } else if (event == "fault") {
      log.faults.push_back(entry->getString("message").value_or("").str());
    } else if (event == "stats") {
      log.launches += entry->getInteger("launches").value_or(0);
      log.waveInstructions += entry->getInteger("wave_instructions").value_or(0);
      log.kernelSeconds += entry->getNumber("kernel_seconds").value_or(0);
    } else {
      log.faults.emplace_back("the simulator could not write its log");
    }
  }
  return log;
}

void SimulatorLog::addGapsTo(report::RaceRun& run) const {
  for (const std::string& fault : faults)
    run.addGap({"simulator_fault", fault});

  std::set<std::string> unseen = kernels;
  for (const report::KernelCoverage& kernel : run.kernels)
    unseen.erase(kernel.kernel);
  constexpr const char* cause = "through a function that was looked up in the HIP library itself";
  for (const std::string& kernel : unseen)
    run.addGap({"unchecked_launch", fmt::format("kernel {} ran unchecked: it was launched {}",
                                                report::demangle(kernel), cause)});
  if (unseen.empty() && launches > run.launches())
    run.addGap({"unchecked_launch", fmt::format("{} of {} launches were made {}",
                                                launches - run.launches(), launches, cause)});
}

} // namespace ldsrace::driver
