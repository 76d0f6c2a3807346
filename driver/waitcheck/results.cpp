#include "driver/waitcheck/results.h"

#include <fmt/format.h>

namespace ldsrace::driver {

void ScanCounts::add(const ObjectScan& object) {
  for (const RoutineScan& routine : object.routines) {
    instructions += routine.instructionCount;
    memoryOperations += routine.memoryOperationCount;
    findings += routine.findingCount;
    undecided += routine.undecidedCount;
    leftOut += routine.leftOutCount;
    ++routines;
    completeRoutines += routine.gaps.empty() ? 1 : 0;
  }
}

ScanCounts totalOf(llvm::ArrayRef<FileScan> files) {
  ScanCounts total;
  for (const FileScan& file : files)
    for (const ObjectScan& object : file.objects)
      total.add(object);
  return total;
}

std::string nameOf(const FileScan& file, const ObjectScan& object) {
  return fmt::format("{}:{}[{}]", file.path, object.target, object.index);
}

std::string nameOf(const CodeSite& site) {
  return fmt::format("{}+{:#x}", site.section, site.offset);
}

std::string describe(const char* role, const CodeSite& site) {
  return fmt::format("{} {}: {}", role, nameOf(site), site.instruction);
}

std::string headline(const FileScan& file, const ObjectScan& object, const ListedFinding& listed) {
  return fmt::format("{}:{}: {}", nameOf(file, object), nameOf(listed.consumer),
                     waitcheck::describe(listed.finding));
}

const char* roleOfCause(const waitcheck::Finding& finding) {
  using enum waitcheck::Finding::Doubt;
  switch (finding.doubt) {
  case Address:
    return "depends on the address from";
  case Wrap:
    return "depends on an overflow, or a count of 2^31 or more, as at";
  case Launch:
    return "depends on the --workgroup-size of the kernel at";
  case Unseen:
    return "depends on the code that runs after";
  case Crowd:
    return "depends on more outstanding accesses than can be told apart, such as";
  case Branch:
  case None:
    break;
  }
  return "depends on the branch at";
}

} // namespace ldsrace::driver
