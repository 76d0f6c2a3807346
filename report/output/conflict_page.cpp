// A finding records one byte that both accesses touch, and the size of each but not its start. So
// that byte is drawn as certain, and the rest of each access as it would lie if it were aligned.
#include "report/output/conflict_page.h"

#include "report/input/document.h"
#include "report/output/case_result.h"
#include "report/output/markup.h"
#include "report/race_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <filesystem>
#include <sstream>

namespace ldsrace::report {
namespace {

constexpr uint64_t bytesShown = 32;

std::optional<uint64_t> numberOf(const Finding& finding, const std::string& key) {
  return parseCount(valueOf(finding.metadata, key));
}

std::string withoutFolder(const std::string& location) {
  std::optional<SourceLocation> place = SourceLocation::parse(location);
  if (!place)
    return location;
  return fmt::format("{}:{}", std::filesystem::path(place->file).filename().string(), place->line);
}

void addExcerpt(View& side, const Finding& finding, const std::string& prefix) {
  auto place = SourceLocation::parse(valueOf(finding.metadata, prefix + "location"));
  uint64_t number = numberOf(finding, prefix + "excerpt_line").value_or(1);
  std::istringstream excerpt(valueOf(finding.metadata, prefix + "excerpt"));
  for (std::string line; std::getline(excerpt, line); ++number)
    side.add("lines", {{"number", std::to_string(number)},
                       {"text", line},
                       {"marked", flag(place && place->line == number)}});
}

void addSide(View& view, const Finding& finding, const std::string& side, uint64_t address) {
  auto detail = [&](const char* key) { return valueOf(finding.metadata, side + "_" + key); };
  View& item =
      view.add("sides", {{"side", side},
                         {"wave", detail("wave")},
                         {"thread", detail("thread")},
                         {"access", detail("access")},
                         {"asynchronous", flag(detail("access").starts_with("asynchronous"))},
                         {"size", detail("bytes")},
                         {"location", detail("location")},
                         {"place", withoutFolder(detail("location"))},
                         {"barrier", withoutFolder(detail("barrier"))},
                         {"stack", detail("stack")}});
  addExcerpt(item, finding, side + "_");

  uint64_t size = std::clamp<uint64_t>(numberOf(finding, side + "_bytes").value_or(1), 1, 1 << 20);
  uint64_t start = address - address % std::bit_ceil(size);
  for (uint64_t i = 0; i < bytesShown; ++i) {
    uint64_t byte = address - address % bytesShown + i;
    bool isLikely = byte - start < size;
    item.add("bytes", {{"kind", byte == address ? "hit" : (isLikely ? "span" : "")}});
  }
}

} // namespace

bool hasConflictPage(const Finding& finding) {
  return finding.severity == Severity::Race && numberOf(finding, "lds_address");
}

std::string conflictPage(const std::string& caseName, const Finding& finding) {
  uint64_t address = *numberOf(finding, "lds_address");
  std::string kernel = demangle(finding.kernelName.value_or("an unnamed kernel"));
  View view = {{{"title", "LDS race in " + kernel},
                {"case", caseName},
                {"kernel", kernel},
                {"within_wave", flag(finding.code == "lds_lane_conflict")}}};
  for (const char* key : {"workgroup", "count", "detector", "advice", "variable", "variable_offset",
                          "lds_address", "lds_bytes"})
    view.texts[key] = valueOf(finding.metadata, key);
  if (uint64_t size = numberOf(finding, "lds_bytes").value_or(0); address < size)
    view.texts["percent"] = fmt::format("{:.2f}", 100.0 * double(address) / double(size));
  for (uint64_t offset = 0; offset < bytesShown; offset += 4)
    view.add("ticks", {{"address", std::to_string(address - address % bytesShown + offset)}});
  addSide(view, finding, "first", address);
  addSide(view, finding, "second", address);
  return render("conflict.html", view);
}

} // namespace ldsrace::report
