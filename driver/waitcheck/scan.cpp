// Each thread takes whole files, so that few are open at once. A thread that has opened a code
// object with many kernels shares them with any threads that have run out of files.
#include "driver/waitcheck/scan.h"

#include "driver/waitcheck/inputs.h"
#include "driver/waitcheck/object_code.h"
#include "isa/source_lines.h"
#include "report/race_run.h"

#include <fmt/format.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/Support/SHA256.h>
#include <llvm/Support/ThreadPool.h>

#include <latch>

using namespace llvm;

namespace ldsrace::driver {
namespace {

class Scanner {
public:
  Scanner(std::vector<InputFile> inputs, const ScanOptions& options)
      : inputs(std::move(inputs)), options(options), pool(hardware_concurrency(options.jobs)) {}

  std::vector<FileScan> run() {
    std::vector<FileScan> scans(inputs.size());
    std::atomic<size_t> next = 0;
    for (size_t left = std::min<size_t>(options.jobs, inputs.size()); left > 0; --left)
      pool.async([&] {
        for (size_t index = 0; !options.shouldStop() && (index = next++) < inputs.size();)
          scans[index] = scanFile(inputs[index]);
      });
    pool.wait();
    scans.resize(std::min(next.load(), scans.size()));
    return scans;
  }

private:
  /// What each thread of the pool keeps.
  struct Worker {
    waitcheck::Checker checker;
    std::map<std::string, isa::InstructionCache::Reader> readers;
    std::map<const isa::InstructionCache::Reader*, StringMap<std::string>> texts;
  };

  Worker& worker() {
    thread_local Worker own{waitcheck::Checker(options.analysis)};
    return own;
  }

  isa::InstructionCache::Reader& readerFor(const std::string& target) {
    auto& readers = worker().readers;
    if (auto known = readers.find(target); known != readers.end())
      return known->second;
    auto disassembler = cantFail(isa::Disassembler::create(target));
    std::lock_guard lock(mutex);
    return readers.try_emplace(target, caches[target], std::move(disassembler)).first->second;
  }

  FileScan scanFile(const InputFile& input) {
    FileScan file{input.path};
    std::map<std::string, uint64_t> countOfTarget;
    double shareLeft = 1;
    Error error = forEachImageIn(input, options.target.value_or("gfx950"), [&](isa::Image image) {
      Expected<isa::CodeObject> object = isa::CodeObject::open(std::move(image));
      if (!object)
        return file.errors.push_back(toString(object.takeError()));
      ObjectScan scan{object->target(), countOfTarget[object->target()]++};
      scan.isSupported = isa::isSupportedTarget(scan.target);
      if (options.target.value_or(scan.target) != scan.target ||
          options.objectIndex.value_or(scan.index) != scan.index ||
          (!scan.isSupported && options.skipsUnsupported))
        return;
      if (Error error = scan.isSupported ? scanObject(*object, shareLeft, scan) : Error::success())
        return file.errors.push_back(toString(std::move(error)));
      file.objects.push_back(std::move(scan));
    });
    if (error)
      file.errors.push_back(toString(std::move(error)));
    if (file.errors.empty() && !file.objects.empty() &&
        none_of(file.objects, std::mem_fn(&ObjectScan::isSupported))) {
      file.errors.push_back(toString(isa::McTarget::create(file.objects[0].target).takeError()));
      file.objects.clear();
    }
    advance(shareLeft);
    return file;
  }

  /// `shareLeft` is the part of the file's progress that is not yet shown. How many objects follow
  /// is not known, so each takes most of it.
  Error scanObject(const isa::CodeObject& object, double& shareLeft, ObjectScan& scan) {
    ObjectCode code(object);
    std::vector<NamedRoutine> routines;
    if (Error error = code.kernels().moveInto(routines))
      return error;
    std::erase_if(routines, [&](const NamedRoutine& each) { return !isSelected(object, each); });
    for (auto& [name, routine] : routines)
      if (auto shape =
              options.shapeOf && !routine.workgroup.shape ? options.shapeOf(name) : std::nullopt;
          shape && waitcheck::Workgroup::threadsIn(*shape) <= routine.workgroup.threadLimit)
        routine.workgroup.shape = shape;
    double share = 0.9 * shareLeft;
    std::vector<waitcheck::Result> results(routines.size());
    if (!options.onlyListsKernels) {
      shareOut(routines.size(), [&](size_t index) {
        results[index] = check(object, code, routines[index]);
        advance(share / routines.size());
      });
      shareLeft -= routines.empty() ? 0 : share;
      checkOtherFunctions(object, code, routines, results);
    }
    isa::SourceLines lines(object);
    for (auto [routine, result] : zip(routines, results))
      scan.routines.push_back(present(object, code, lines, routine, result));
    if (options.wantsDigests)
      scan.sha256 = toHex(SHA256::hash(arrayRefFromStringRef(object.bytes())), /*LowerCase=*/true);
    return Error::success();
  }

  [[nodiscard]] bool isSelected(const isa::CodeObject& object, const NamedRoutine& routine) const {
    const isa::Section* section = object.sectionAt(routine.entry());
    if (options.kernelEntry &&
        (!section || routine.entry() - section->address != options.kernelEntry))
      return false;
    return options.kernelNames.empty() || any_of(options.kernelNames, [&](const std::string& name) {
             return isNamed(routine.name, name);
           });
  }

  waitcheck::Result check(const isa::CodeObject& object, ObjectCode& code,
                          const NamedRoutine& routine) {
    isa::InstructionCache::Reader& cache = readerFor(object.target());
    cache.releaseResults();
    ObjectCode::Reader reader(code, cache);
    return worker().checker.check(reader, routine.routine);
  }

  /// Those that no kernel was seen to call: a pointer may reach them, or another object. A pointer
  /// may reach the rest too, with other arguments, so those are listed if that shows more.
  void checkOtherFunctions(const isa::CodeObject& object, ObjectCode& code,
                           std::vector<NamedRoutine>& routines,
                           std::vector<waitcheck::Result>& results) {
    auto callsThroughPointer = [&] {
      return any_of(results, std::mem_fn(&waitcheck::Result::reliesOnConvention));
    };
    DenseSet<uint64_t> covered;
    DenseSet<uint64_t> checkedAlone;
    DenseMap<uint64_t, bool> isCertainAt;
    DenseSet<uint64_t> gaps;
    auto note = [&](const waitcheck::Result& result) {
      covered.insert(result.callees.begin(), result.callees.end());
      for (const waitcheck::Finding& finding : result.findings)
        isCertainAt[finding.consumer] |= finding.isCertain();
      for (const waitcheck::Gap& gap : result.gaps)
        gaps.insert(gap.address);
    };
    auto checkAlone = [&](const NamedRoutine& function) {
      if (!checkedAlone.insert(function.entry()).second)
        return;
      waitcheck::Result result = check(object, code, function);
      if (!covered.insert(function.entry()).second) {
        std::erase_if(result.findings, [&](const waitcheck::Finding& each) {
          auto known = isCertainAt.find(each.consumer);
          return known != isCertainAt.end() && (known->second || !each.isCertain());
        });
        std::erase_if(result.gaps,
                      [&](const waitcheck::Gap& gap) { return gaps.contains(gap.address); });
        if (result.findings.empty() && result.gaps.empty())
          return;
      }
      note(result);
      routines.push_back(function);
      results.push_back(std::move(result));
    };
    for_each(results, note);
    if (code.hasFunctionSymbols())
      for (const NamedRoutine& function : code.functions())
        if (!covered.contains(function.entry()) && isSelected(object, function))
          checkAlone(function);
    if (callsThroughPointer())
      for_each(code.functions(), checkAlone);
  }

  /// Runs `work` for each index, here and on idle threads.
  void shareOut(size_t count, function_ref<void(size_t)> work) {
    struct Batch {
      explicit Batch(size_t count) : unfinished(static_cast<ptrdiff_t>(count)) {}
      std::atomic<size_t> next = 0;
      std::latch unfinished;
    };
    // A helper that starts late finds nothing left, and never touches `work`.
    auto batch = std::make_shared<Batch>(count);
    auto help = [batch, count, work] {
      for (size_t index = batch->next++; index < count; index = batch->next++) {
        work(index);
        batch->unfinished.count_down();
      }
    };
    for (size_t threads = std::min<size_t>(options.jobs, count); threads > 1; --threads)
      pool.async(help);
    help();
    batch->unfinished.wait();
  }

  RoutineScan present(const isa::CodeObject& object, const ObjectCode& code,
                      isa::SourceLines& lines, const NamedRoutine& routine,
                      const waitcheck::Result& result) {
    auto placeOf = [&](uint64_t address) {
      const isa::Section* section = object.sectionAt(address);
      if (!section)
        return CodeSite{"address", address};
      uint64_t offset = address - section->address;
      return CodeSite{section->name.str(), offset, section->fileOffset + offset};
    };
    auto siteOf = [&](uint64_t address) {
      CodeSite site = placeOf(address);
      site.instruction = textAt(code.bytesFrom(address), readerFor(object.target()));
      site.sourceLocation = sourceLocation(lines.framesAt(address));
      return site;
    };
    RoutineScan scan{routine.name, routine.routine.isKernel, placeOf(routine.entry()),
                     result.instructionCount, result.memoryOperationCount};
    std::vector<waitcheck::Finding> findings;
    std::vector<waitcheck::Finding> undecided;
    std::ranges::partition_copy(result.findings, std::back_inserter(findings),
                                std::back_inserter(undecided), &waitcheck::Finding::isCertain);
    scan.findingCount = findings.size();
    scan.leftOutCount = std::erase_if(undecided, [&](const waitcheck::Finding& finding) {
      return options.leavesOutUndecided ||
             (options.leavesOutUndecidedLoads && finding.wait.lgkm == isa::WaitCounts::maxLgkm);
    });
    scan.undecidedCount = undecided.size();
    append_range(findings, undecided);
    for (const waitcheck::Finding& finding :
         ArrayRef(findings).take_front(std::min(scan.listableCount(), options.maxListed))) {
      scan.listed.push_back({finding, siteOf(finding.producer), siteOf(finding.consumer)});
      if (finding.kind == waitcheck::Finding::Kind::Barrier)
        scan.listed.back().barrier = siteOf(finding.barrier);
      if (!finding.isCertain())
        scan.listed.back().cause = siteOf(finding.cause);
    }
    for (const waitcheck::Gap& gap : result.gaps)
      scan.gaps.emplace_back(gap.kind, siteOf(gap.address));
    return scan;
  }

  /// The kernels of a library tend to have the same findings.
  const std::string& textAt(ArrayRef<uint8_t> bytes, isa::InstructionCache::Reader& reader) {
    bytes = bytes.take_front(reader.decode(bytes).length);
    auto [entry, isNew] = worker().texts[&reader].try_emplace(toStringRef(bytes));
    if (std::optional<isa::Decoded> decoded =
            isNew && !bytes.empty() ? reader.disassembler().decode(bytes) : std::nullopt)
      entry->second = reader.disassembler().text(*decoded);
    return entry->second;
  }

  static std::string sourceLocation(const std::vector<isa::SourceFrame>& frames) {
    auto frame = find_if(frames, [](const isa::SourceFrame& each) {
      return each.line != 0 && !report::isHipHeader(each.file);
    });
    if (frame == frames.end())
      return "";
    return fmt::format("{}:{}", frame->file, frame->line) +
           (frame->column == 0 ? "" : fmt::format(":{}", frame->column));
  }

  void advance(double files) {
    if (!options.showProgress)
      return;
    std::lock_guard lock(mutex);
    filesDone += files;
    options.showProgress(filesDone / static_cast<double>(inputs.size()));
  }

  std::vector<InputFile> inputs;
  const ScanOptions& options;
  std::mutex mutex;
  std::map<std::string, isa::InstructionCache> caches;
  double filesDone = 0;
  DefaultThreadPool pool; ///< Last, so that its threads end while all else is still there.
};

} // namespace

bool isNamed(const std::string& symbol, const std::string& wanted) {
  if (wanted == symbol || wanted == symbol + ".kd")
    return true;
  std::string demangled = demangle(symbol);
  StringRef name = demangled;
  name.consume_front("void ");
  return name.consume_front(wanted) && (name.empty() || name[0] == '(' || name[0] == '<');
}

std::vector<FileScan> scanForMissingWaits(const std::vector<std::string>& paths,
                                          const ScanOptions& options) {
  return Scanner(listInputs(paths), options).run();
}

} // namespace ldsrace::driver
