#include "driver/conclude.h"

#include "report/json_writer.h"

#include <llvm/Support/Error.h>
#include <llvm/Support/raw_ostream.h>

namespace ldsrace::driver {
namespace {

ExitStatus statusOf(report::Verdict verdict) {
  switch (verdict) {
  case report::Verdict::Pass:
    return ExitStatus::Pass;
  case report::Verdict::Warn:
    return ExitStatus::WarningsOnly;
  case report::Verdict::Fail:
    return ExitStatus::Fail;
  case report::Verdict::NotChecked:
  case report::Verdict::Error:
    break;
  }
  return ExitStatus::NoVerdict;
}

} // namespace

ExitStatus conclude(const report::Report& report, const std::string& path) {
  ExitStatus status = statusOf(report.verdict());
  if (path.empty())
    return status;
  llvm::Error error = llvm::writeToOutput(path, [&](llvm::raw_ostream& out) {
    out << report::toJson(report);
    return llvm::Error::success();
  });
  if (!error)
    return status;
  printError("cannot write the report: " + llvm::toString(std::move(error)));
  return status == ExitStatus::Fail ? status : ExitStatus::BadUsage;
}

void printError(const std::string& message) {
  llvm::errs() << "ldsrace: error: " << message << "\n";
}

} // namespace ldsrace::driver
