#include "report/output/site_pages.h"

#include "report/output/conflict_page.h"
#include "report/output/markup.h"
#include "report/race_run.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>

namespace ldsrace::report {
namespace {

/// The style class. Only a result that was expected is green.
std::string toneOf(Standing standing) {
  if (standing > Standing::NotCovered)
    return "bad";
  if (standing == Standing::NotCovered)
    return "gap";
  return standing == Standing::AsExpected ? "good" : "plain";
}

std::string shortened(const std::string& text, size_t length) {
  if (text.size() <= length)
    return text;
  while (length > 0 && (text[length] & 0xc0) == 0x80) // Not inside a UTF-8 character.
    --length;
  return text.substr(0, length) + "…";
}

View runView(const RunRecord& run) {
  bool isWebAddress = run.url.starts_with("https://") || run.url.starts_with("http://");
  return {{{"run", run.id},
           {"date", run.date},
           {"commit", run.commit},
           {"gpu", run.gpu},
           {"url", isWebAddress ? run.url : ""}}};
}

void describeCase(View& view, const CaseResult& result) {
  std::string sanitizers, coverage;
  if (result.report)
    for (const Check& check : result.report->checks) {
      sanitizers += (sanitizers.empty() ? "" : ", ") + check.sanitizer;
      for (const Coverage& object : check.coverage)
        if (object.access)
          coverage +=
              (coverage.empty() ? "" : ", ") + (object.applicable ? *object.access : "no LDS");
    }
  view.texts.insert(
      {{"name", result.name},
       {"standing", spelling(result.standing)},
       {"tone", toneOf(result.standing)},
       {"expected", result.expected},
       {"observed", result.observed()},
       {"sanitizers", sanitizers},
       {"coverage", shortened(coverage, 60)},
       {"count", result.report ? std::to_string(result.report->findingCount()) : ""}});
  for (const std::string& note : result.notes)
    view.add("notes", {{"text", note}});
}

View overviewOf(const RunRecord& run, CaseResults cases) {
  View view = runView(run);
  bool hasGaps = std::ranges::count(cases, Standing::NotCovered, &CaseResult::standing) != 0;
  bool gatesAny = std::ranges::any_of(cases, &CaseResult::isGated);
  auto [headline, tone] = [&]() -> std::pair<const char*, const char*> {
    if (!run.passedGate)
      return {"Gate failed", "bad"};
    if (!gatesAny)
      return {"Nothing is gated", "gap"};
    return hasGaps ? std::pair("Gate passed, but not everything is covered", "gap")
                   : std::pair("Gate passed", "good");
  }();
  view.texts.insert({{"title", "Sanitizer sweep"},
                     {"headline", headline},
                     {"tone", tone},
                     {"tally", tally(cases)},
                     {"unhealthy", flag(!isHealthy(cases))}});
  return view;
}

/// Adds the gate and survey tabs, with the cases that need attention first.
void addTabs(View& view, CaseResults cases, const std::string& runFolder) {
  std::multimap<Standing, const CaseResult*, std::greater<>> sorted;
  for (const CaseResult& result : cases)
    sorted.emplace(result.standing, &result);
  for (bool isGate : {true, false}) {
    View& tab = view.add("tabs", {{"id", isGate ? "gate" : "survey"},
                                  {"label", isGate ? "Gate" : "Survey"},
                                  {"is_gate", flag(isGate)}});
    for (auto [standing, result] : sorted)
      if (result->isGated == isGate)
        describeCase(tab.add("cases", {{"link", uriPath(runFolder + result->name)}}), *result);
    tab.texts["size"] = std::to_string(tab.lists["cases"].size());
    auto failing = std::ranges::count_if(cases, [&](const CaseResult& result) {
      return result.isGated == isGate && result.failsGate();
    });
    tab.texts["failing"] = failing != 0 ? std::to_string(failing) : "";
  }
}

void addHistory(View& view, const RunRecord& shown, std::span<const RunRecord> history,
                const std::string& siteRoot) {
  for (const RunRecord& run : history) {
    View& row = view.add("runs", runView(run).texts);
    row.texts.insert({{"link", uriPath(siteRoot + "runs/" + run.folder)},
                      {"gate", run.passedGate ? "passed" : "failed"},
                      {"tone", run.passedGate ? "plain" : "bad"}});
  }
  for (const auto& [name, latest] : shown.standings) {
    View& row = view.add("trends", {{"name", name}});
    for (size_t age = history.size(); age-- > 0;) {
      const RunRecord& run = history[age];
      auto found = run.standings.find(name);
      bool wasRun = found != run.standings.end();
      row.add("cells", {{"date", run.date},
                        {"standing", wasRun ? spelling(found->second) : "not run"},
                        {"tone", wasRun ? toneOf(found->second) : "none"}});
    }
  }
  view.texts["run_count"] = std::to_string(history.size());
}

void addKernels(View& view, const Check& check, const Report& report) {
  std::map<std::string, uint64_t> dispatches;
  for (const WorklistEntry& entry : report.worklist)
    dispatches[entry.identity.stableKey(report.target)] = entry.dispatchCount;
  for (const auto& [identity, outcome] : check.kernelResults)
    view.add("kernels",
             {{"name", demangle(identity.name)},
              {"dispatches", std::to_string(dispatches[identity.stableKey(report.target)])},
              {"verdict", spelling(outcome.verdict)},
              {"count", std::to_string(outcome.findings.size())},
              {"object", std::filesystem::path(identity.codeObject.value_or("")).filename()},
              {"digest", identity.codeObjectSha256.value_or("").substr(0, 10)},
              {"reason", outcome.reason.value_or("")}});
}

/// Groups the findings by kind. Each race also gets a page, which is added to `pages`.
void addFindings(View& view, const Check& check, const std::string& caseName, StringMap& pages) {
  std::map<std::pair<std::string, Severity>, std::vector<const Finding*>> groups;
  for (const Finding& finding : check.outcome.findings)
    groups[{finding.code, finding.severity}].push_back(&finding);
  for (const auto& [kind, findings] : groups) {
    View& group = view.add("groups", {{"code", kind.first},
                                      {"severity", spelling(kind.second)},
                                      {"count", std::to_string(findings.size())}});
    for (const Finding* finding : findings) {
      std::string page;
      if (hasConflictPage(*finding)) {
        page = fmt::format("race-{}.html", pages.size() + 1);
        pages[page] = conflictPage(caseName, *finding);
      }
      View& item = group.add("findings", {{"message", finding->message}, {"page", page}});
      for (const char* key : {"context_1", "producer_location", "context_2", "consumer_location"})
        if (std::string text = valueOf(finding->metadata, key); !text.empty())
          item.add("details", {{"text", text}});
    }
  }
}

std::string sizeText(uint64_t bytes) {
  return bytes < 10'000 ? fmt::format("{} B", bytes) : fmt::format("{} KiB", (bytes + 512) / 1024);
}

} // namespace

bool isHealthy(CaseResults cases) {
  return !cases.empty() && std::ranges::count(cases, Standing::Missing, &CaseResult::standing) == 0;
}

std::string overviewPage(const RunRecord& run, CaseResults cases,
                         std::span<const RunRecord> history, const std::string& siteRoot) {
  View view = overviewOf(run, cases);
  addTabs(view, cases, siteRoot + "runs/" + run.folder + "/");
  addHistory(view, run, history, siteRoot);
  view.texts["site"] = siteRoot;
  return render("overview.html", view);
}

std::string summaryMarkdown(const RunRecord& run, CaseResults cases) {
  View view = overviewOf(run, cases);
  addTabs(view, cases, "");
  return render("summary.md", view);
}

StringMap casePages(const RunRecord& run, const CaseResult& result, const std::string& command) {
  StringMap pages;
  View view = runView(run);
  describeCase(view, result);
  std::string runRoot;
  for (auto depth = std::ranges::count(result.name, '/'); depth >= 0; --depth)
    runRoot += "../";
  view.texts.insert({{"title", result.name}, {"run_root", runRoot}, {"command", command}});
  if (result.report)
    for (const Check& check : result.report->checks) {
      View& section = view.add("checks", {{"sanitizer", check.sanitizer},
                                          {"verdict", spelling(check.outcome.verdict)},
                                          {"state", spelling(check.outcome.state)},
                                          {"reason", check.outcome.reason.value_or("")},
                                          {"truncated", flag(check.outcome.findingsTruncated)}});
      addKernels(section, check, *result.report);
      addFindings(section, check, result.name, pages);
      for (const auto& [key, value] : check.backend)
        section.add("facts", {{"key", key}, {"value", value}});
    }
  pages["index.html"] = render("case.html", view);
  return pages;
}

std::string filesPage(const std::string& caseName, std::span<const PublishedFile> files,
                      bool isPruned) {
  View view = {{{"title", "Files of " + caseName}, {"name", caseName}, {"pruned", flag(isPruned)}}};
  for (const PublishedFile& file : files)
    view.add("files",
             {{"path", file.path}, {"link", uriPath(file.path)}, {"size", sizeText(file.bytes)}});
  return render("files.html", view);
}

} // namespace ldsrace::report
