// The site is runs/<date>-<id>/ for each sweep, under pages that show the newest. Each run's
// meta.json is all the history there is, so a run can be removed by deleting its folder.
#include "driver/sweep/dashboard/publish.h"

#include "driver/sweep/run/run_area.h"
#include "report/json_writer.h"
#include "report/output/junit_writer.h"
#include "report/output/sarif_writer.h"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Support/JSON.h>
#include <zlib.h>

#include <fstream>
#include <set>

namespace ldsrace::sweep {
namespace {

namespace json = llvm::json;
using report::CaseResult;
using report::CaseResults;
using report::RunRecord;

constexpr const char* filesPageName = "files.html";

void gzipFile(const fs::path& from, const fs::path& to) {
  fs::create_directories(to.parent_path());
  std::ifstream source(from, std::ios::binary);
  gzFile target = gzopen(to.c_str(), "wb");
  bool isGood = source && target != nullptr;
  for (std::array<char, 1 << 16> block{}; isGood && source;) {
    auto size = static_cast<int>(source.read(block.data(), block.size()).gcount());
    isGood = gzwrite(target, block.data(), size) == size;
  }
  if (gzclose(target) != Z_OK || !isGood)
    throw std::runtime_error("cannot compress " + from.string() + " to " + to.string());
}

void amendEnvironment(const fs::path& folder, json::Object changes) {
  if (recordedFact(folder, "schema").empty())
    return;
  fs::path file = folder / environmentName;
  json::Value facts = readEditableJson(file);
  for (auto& [key, value] : changes)
    (*facts.getAsObject())[key] = std::move(value);
  writeJson(file, facts);
}

void writeFilesPage(const fs::path& folder, const std::string& caseName, bool isPruned) {
  std::vector<report::PublishedFile> files;
  for (const fs::path& file : filesUnder(folder))
    if (file.has_parent_path() || file.extension() != ".html")
      files.push_back({file, fs::file_size(folder / file)});
  writeFile(folder / filesPageName, report::filesPage(caseName, files, isPruned));
}

/// Takes only what belongs to a run area, so that nothing built is published by accident.
void copyRunArea(const fs::path& from, const fs::path& to) {
  auto copyIfThere = [](const fs::path& file, const fs::path& target) {
    if (fs::is_regular_file(fs::symlink_status(file)))
      copyFile(file, target);
  };
  copyIfThere(reportFileOf(from), to / defaultReportName);
  for (const char* name : {environmentName, reproduceName, recipeCopyName})
    copyIfThere(from / name, to / name);
  for (const fs::path& file : runAreaFiles(from))
    if (*file.begin() == inputsFolder)
      copyIfThere(from / file, to / file);
  for (const char* logs : logFolders) {
    if (!fs::is_directory(from / logs))
      continue;
    for (const fs::path& file : filesUnder(from / logs)) {
      if (file.extension() == ".log")
        gzipFile(from / logs / file, to / logs / (file.string() + ".gz"));
      else if (file.string().ends_with(".log.gz"))
        copyFile(from / logs / file, to / logs / file);
    }
  }
}

void publishCase(const CaseResult& result, const fs::path& from, const fs::path& to,
                 const RunRecord& run) {
  copyRunArea(from, to);
  amendEnvironment(to, json::Object{{"class", result.isGated ? "guardrail" : "survey"},
                                    {"report", defaultReportName},
                                    {"run", jsonText(run.id)},
                                    {"run_url", jsonText(run.url)}});
  for (const auto& [name, page] : report::casePages(run, result, recordedFact(to, "command")))
    writeFile(to / name, page);
  writeFilesPage(to, result.name, /*isPruned=*/false);
}

json::Object metaOf(const RunRecord& run) {
  json::Object standings;
  for (const auto& [name, standing] : run.standings)
    standings[report::withValidUtf8(name)] = spelling(standing);
  return json::Object{
      {"run", jsonText(run.id)},      {"commit", jsonText(run.commit)}, {"date", run.date},
      {"gpu", jsonText(run.gpu)},     {"run_url", jsonText(run.url)},   {"gate", run.passedGate},
      {"cases", std::move(standings)}};
}

/// Newest first. A folder that we did not publish is left alone.
std::vector<RunRecord> readHistory(const fs::path& runs) {
  std::set<fs::path, std::greater<>> folders{fs::directory_iterator(runs),
                                             fs::directory_iterator()};
  std::vector<RunRecord> history;
  for (const fs::path& folder : folders) {
    if (!fs::exists(folder / "meta.json"))
      continue;
    report::Document document = readJson(folder / "meta.json");
    Field meta = document.root();
    if (!meta.find("cases"))
      continue;
    RunRecord& run = history.emplace_back(RunRecord{
        folder.filename(), meta["run"].string(), meta["date"].string(), meta["commit"].string(),
        meta["run_url"].string(), meta["gpu"].string(), meta["gate"].boolean()});
    for (const Field& standing : meta["cases"].members()) {
      standing.require(staysInside(standing.key()), "must be a folder within the run");
      run.standings[standing.key()] = standing.as<report::Standing>();
    }
  }
  return history;
}

void pruneCase(const fs::path& folder, const std::string& name) {
  uintmax_t removed =
      fs::remove_all(folder / inputsFolder) + fs::remove_all(folder / recipeCopyName);
  for (const char* logs : logFolders)
    removed += fs::remove_all(folder / logs);
  if (removed == 0)
    return;
  amendEnvironment(folder, json::Object{{"logs_published", false}});
  writeFilesPage(folder, name, /*isPruned=*/true);
}

void prune(const fs::path& runs, std::span<const RunRecord> history, const SiteOptions& site) {
  for (size_t age = 0; age < history.size(); ++age) {
    if (age >= site.keptRuns)
      fs::remove_all(runs / history[age].folder);
    else if (age >= site.runsKeptWhole)
      for (const auto& [name, standing] : history[age].standings)
        pruneCase(runs / history[age].folder / name, name);
  }
}

json::Value dataOf(const RunRecord& run, CaseResults cases, std::span<const RunRecord> history) {
  json::Array gate, survey, runs;
  for (const CaseResult& result : cases) {
    json::Object entry{{"case", jsonText(result.name)},
                       {"result", spelling(result.standing)},
                       {"expected", result.expected},
                       {"notes", json::Array(llvm::map_to_vector(result.notes, jsonText))}};
    if (result.report) {
      entry["verdict"] = spelling(result.report->verdict());
      entry["execution"] = spelling(result.report->executionStatus());
      entry["findings"] = result.report->findingCount();
    }
    (result.isGated ? gate : survey).push_back(std::move(entry));
  }
  for (const RunRecord& past : history)
    runs.push_back(metaOf(past));
  return json::Object{{"latest", run.folder},
                      {"gate", std::move(gate)},
                      {"survey", std::move(survey)},
                      {"runs", std::move(runs)}};
}

void writeFrontPages(const RunRecord& run, CaseResults cases, std::span<const RunRecord> history,
                     const SiteOptions& site) {
  fs::path root = site.folder;
  writeFile(root / "summary.md", report::summaryMarkdown(run, cases));
  writeFile(root / "junit.xml", report::toJunit(cases));
  writeFile(root / "results.sarif", report::toSarif(cases, fs::canonical(site.sourceRoot)));
  writeJson(root / "data.json", dataOf(run, cases, history));
  writeJson(root / "status.json", json::Object{{"healthy", report::isHealthy(cases)},
                                               {"gate", run.passedGate},
                                               {"run", jsonText(run.id)},
                                               {"date", run.date}});
  writeFile(root / "index.html", report::overviewPage(run, cases, history, ""));
}

} // namespace

fs::path publish(std::vector<CaseResult> cases, const GateOptions& gate, const SiteOptions& site) {
  RunRecord run = site.run;
  run.folder = run.date.substr(0, run.date.size() - 1) + "-" + run.id;
  std::erase(run.folder, ':');
  run.passedGate = passesGate(cases);

  fs::path root = site.folder, runs = root / "runs";
  FolderLock lock(runs);
  fs::path staged = root / ".staging";
  fs::remove_all(staged);
  std::set<std::string> names;
  for (const CaseResult& result : cases)
    names.insert(result.name);
  for (CaseResult& result : cases) {
    fs::path from = caseFolder(gate, result.name);
    if (!result.isGated && !isSurvey(result.name) && !names.contains("survey/" + result.name))
      result.name = "survey/" + result.name;
    run.standings[result.name] = result.standing;
    publishCase(result, from, staged / result.name, run);
  }
  writeJson(staged / "meta.json", metaOf(run));

  std::vector<RunRecord> history = readHistory(runs);
  std::erase_if(history, [&](const RunRecord& past) { return past.folder == run.folder; });
  history.insert(llvm::find_if(history, [&](auto& past) { return past.folder < run.folder; }), run);
  std::span kept = std::span(history).first(std::min(history.size(), site.keptRuns));
  writeFile(staged / "index.html", report::overviewPage(run, cases, {}, "../../"));
  fs::remove_all(runs / run.folder);
  fs::rename(staged, runs / run.folder);

  bool isNewest = history.front().folder == run.folder;
  if (isNewest)
    writeFrontPages(run, cases, kept, site);
  prune(runs, history, site);
  return (isNewest ? root : runs / run.folder) / "index.html";
}

} // namespace ldsrace::sweep
