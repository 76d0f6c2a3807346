// The pages of the dashboard. Each is one file with no script, and loads nothing else.
#pragma once

#include "report/output/case_result.h"

namespace ldsrace::report {

/// One published sweep.
struct RunRecord {
  std::string folder; ///< Under runs/.
  std::string id, date, commit, url, gpu;
  bool passedGate = false;
  std::map<std::string, Standing> standings; ///< By case.
};

struct PublishedFile {
  std::string path;
  uint64_t bytes = 0;
};

/// False if a report is missing, or there is no case at all.
bool isHealthy(CaseResults cases);

/// The gate, survey and history tabs. A case's name is its folder within the run. `history` is
/// newest first, and `siteRoot` leads from the page to the site's top folder.
std::string overviewPage(const RunRecord& run, CaseResults cases,
                         std::span<const RunRecord> history, const std::string& siteRoot);
std::string summaryMarkdown(const RunRecord& run, CaseResults cases);

/// The case's index.html and a page for each of its races, by file name.
StringMap casePages(const RunRecord& run, const CaseResult& result, const std::string& command);
std::string filesPage(const std::string& caseName, std::span<const PublishedFile> files,
                      bool isPruned);

} // namespace ldsrace::report
