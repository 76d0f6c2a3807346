// inputs/ mirrors the smallest folder that holds the recipe and all that it reads and builds, so
// that the copy of the recipe there finds everything by its own relative paths.
#include "driver/sweep/run/run_area.h"

#include "driver/sweep/run/materials.h"
#include "report/json_writer.h"
#include "report/output/case_result.h"
#include "report/output/markup.h"

#include <fmt/core.h>
#include <llvm/Support/JSON.h>

namespace ldsrace::sweep {
namespace {

namespace json = llvm::json;
using report::StringMap;

constexpr const char* areaSchema = "aorta.sanitizer_run_area/0.1";

class RunArea {
public:
  RunArea(const report::Report& report, const Materials& materials, const Workspace& workspace)
      : report(report), materials(materials), recipe(materials.recipe), workspace(workspace),
        settings(workspace.settings), root(recipe.file.parent_path()) {
    for (const fs::path& file : materials.inputs)
      widenRootTo(file);
    for (const BuildStep& step : recipe.builds)
      if (!step.output.empty())
        widenRootTo(step.output);
    for (const Artifact& artifact : materials.artifacts)
      unpublished[artifact.path] = artifact.sha256;
    for (const fs::path& file : materials.prebuilt)
      if (std::optional<std::string> digest = sha256OfFile(file))
        unpublished[file] = *digest;
    collectDigests();
  }

  void stage() const {
    fs::path area = workspace.staged();
    // Our earlier copies are gone by now. What is still there is the user's, perhaps the original.
    auto keepCopy = [&](const fs::path& file, const fs::path& name) {
      if (!fs::exists(workspace.caseFolder / name))
        copyFile(file, area / name);
    };
    keepCopy(recipe.file, recipeCopyName);
    for (const fs::path& file : materials.inputs)
      keepCopy(file, fs::path(inputsFolder) / inInputs(file));
    writeFile(area / reproduceName, report::render("reproduce.md", reproduceView()));
    writeJson(area / environmentName, environment(filesUnder(area)));
  }

private:
  void widenRootTo(const fs::path& file) {
    while (!isWithin(file, root) && root.has_relative_path())
      root = root.parent_path();
  }

  [[nodiscard]] std::string inInputs(const fs::path& file) const {
    return file.lexically_relative(root);
  }

  void collectDigests() {
    for (const report::Check& check : report.checks)
      for (const auto& [key, value] : check.backend)
        if (key.ends_with("sha256") && report::isSha256(value))
          digests[key] = value;
    for (const report::WorklistEntry& entry : report.worklist)
      if (entry.identity.hasObject())
        digests["code_object:" + fs::path(*entry.identity.codeObject).filename().string()] =
            *entry.identity.codeObjectSha256;
  }

  /// Options may name a file of suppressions, and a failed build leaves its headers unknown.
  [[nodiscard]] bool isSelfContained() const {
    return recipe.isRelocatable && materials.prebuilt.empty() && !materials.buildError &&
           !variables.contains("LDSRACE_OPTIONS");
  }

  /// `recipeWord` is quoted already.
  [[nodiscard]] std::string sweepCommand(const std::string& recipeWord) const {
    Settings asItRan = settings;
    if (const report::Check* check = report.findCheck("consan");
        check != nullptr && check->backend.contains("device"))
      asItRan.device = check->backend.at("device");
    return fmt::format("ldsrace sweep --recipe {} {}", recipeWord,
                       shellWords(asItRan.runOptions()));
  }

  [[nodiscard]] std::string script() const {
    std::string lines = "(\n  set -e\n  work=$(mktemp -d)\n";
    std::string recipeWord = shellWords({recipe.file});
    if (isSelfContained()) {
      lines += fmt::format("  cp -R {} \"$work\"\n", inputsFolder);
      recipeWord = "\"$work\"/" + shellWords({fs::path(inputsFolder) / inInputs(recipe.file)});
    } else {
      lines += fmt::format("  cd {}\n", shellWords({fs::current_path()}));
      lines += "  same() { [ \"$(sha256sum <\"$2\")\" = \"$1  -\" ] || "
               "{ echo \"$2 has changed\" >&2; exit 2; }; }\n";
      for (const std::set<fs::path>* files : {&materials.inputs, &materials.prebuilt})
        for (const fs::path& file : *files)
          if (std::optional<std::string> digest = sha256OfFile(file))
            lines += fmt::format("  same {}\n", shellWords({*digest, file}));
    }
    for (const auto& [name, value] : variables)
      lines += fmt::format("  export {}\n", shellWords({fmt::format("{}={}", name, value)}));
    return lines + fmt::format("  {} --output \"$work/results\"\n)", sweepCommand(recipeWord));
  }

  [[nodiscard]] report::View reproduceView() const {
    std::string commands = script(), fence = "```";
    while (commands.find(fence) != std::string::npos)
      fence += '`';
    report::View view = {{{"case", caseName()},
                          {"date", date},
                          {"target", report.target},
                          {"tool", "ldsrace " LDSRACE_VERSION},
                          {"commit", settings.commit},
                          {"verdict", spelling(report.verdict())},
                          {"execution", spelling(report.executionStatus())},
                          {"findings", std::to_string(report.findingCount())},
                          {"self_contained", report::flag(isSelfContained())},
                          {"fence", fence},
                          {"script", commands},
                          {"report", recipe.reportName}}};
    for (const std::string& reason : reasonsOf(report))
      view.add("reasons", {{"text", reason}});
    for (const auto& [path, digest] : unpublished)
      view.add("artifacts", {{"path", path}, {"sha256", digest}});
    for (const auto& [name, digest] : digests)
      view.add("digests", {{"name", name}, {"sha256", digest}});
    for (const fs::path& file : materials.inputs)
      view.add("inputs", {{"path", inInputs(file)}});
    return view;
  }

  [[nodiscard]] std::string caseName() const {
    return fs::canonical(workspace.caseFolder).filename();
  }

  [[nodiscard]] json::Object observed() const {
    json::Array kernelReasons;
    for (const report::Check& check : report.checks)
      for (const report::KernelResult& kernel : check.kernelResults)
        if (kernel.outcome.reason)
          kernelReasons.push_back(jsonText(kernel.identity.name + ": " + *kernel.outcome.reason));
    std::vector<std::string> reasons = reasonsOf(report);
    return json::Object{{"verdict", spelling(report.verdict())},
                        {"execution", spelling(report.executionStatus())},
                        {"reason", reasons.empty() ? nullptr : jsonText(reasons.front())},
                        {"kernel_reasons", std::move(kernelReasons)},
                        {"findings", report.findingCount()}};
  }

  [[nodiscard]] json::Value environment(const std::vector<fs::path>& staged) const {
    json::Array inputs, required, rebuild, artifacts, files;
    json::Object digestsByName;
    for (const fs::path& file : materials.inputs)
      inputs.push_back(jsonText(inInputs(file)));
    for (const auto& [name, value] : variables)
      required.push_back(jsonText(fmt::format("{}={}", name, value)));
    for (const Artifact& artifact : materials.artifacts)
      rebuild.push_back(json::Object{
          {"path", jsonText(artifact.path)},
          {"what", artifact.wasCached ? "taken from the build cache" : "built in this run"},
          {"commands", json::Array{jsonText(artifact.command)}},
          {"caveat", "ldsrace sweep does this itself, and unbundles what --genco writes"}});
    for (const auto& [path, digest] : unpublished)
      artifacts.push_back(json::Object{{"path", jsonText(path)}, {"sha256", digest}});
    for (const auto& [name, digest] : digests)
      digestsByName[report::withValidUtf8(name)] = digest;
    for (const fs::path& file : staged)
      files.push_back(jsonText(file));
    return json::Object{{"schema", areaSchema},
                        {"case", jsonText(caseName())},
                        // The dashboard fills in these two.
                        {"class", "survey"},
                        {"run", ""},
                        {"recipe", jsonText(recipe.file)},
                        {"command", jsonText(sweepCommand(shellWords({recipe.file})))},
                        {"commit", jsonText(settings.commit)},
                        {"date", date},
                        {"target", jsonText(report.target)},
                        {"observed", observed()},
                        {"inputs", std::move(inputs)},
                        {"logs_published", true},
                        {"required_env", std::move(required)},
                        {"rebuild", std::move(rebuild)},
                        {"artifacts_not_published", std::move(artifacts)},
                        {"digests", std::move(digestsByName)},
                        {"report", jsonText(recipe.reportName)},
                        {"files", std::move(files)},
                        {"fingerprint", materials.fingerprint(settings)}};
  }

  const report::Report& report;
  const Materials& materials;
  const Recipe& recipe;
  const Workspace& workspace;
  const Settings& settings;
  fs::path root;
  std::string date = timestamp();
  StringMap variables = steeringVariables();
  StringMap unpublished, digests;
};

/// The strings under a key of env.json.
std::vector<std::string> recorded(const fs::path& folder, std::string_view key) {
  std::vector<std::string> values;
  if (std::error_code ignored; !fs::exists(folder / environmentName, ignored))
    return values;
  try {
    report::Document document = readJson(folder / environmentName);
    document.root()["schema"].oneOf({areaSchema});
    Field field = document.root()[key];
    for (const Field& item :
         field.kind() == report::Node::Kind::List ? field.items() : std::vector{field})
      values.push_back(item.string());
  } catch (const InputError&) {
    values.clear(); // It is some other program's env.json.
  }
  return values;
}

} // namespace

void stageRunArea(const report::Report& report, const Materials& materials,
                  const Workspace& workspace) {
  RunArea(report, materials, workspace).stage();
}

bool isRunArea(const fs::path& folder) {
  return fs::exists(folder / defaultReportName) || !recordedFact(folder, "schema").empty();
}

fs::path reportFileOf(const fs::path& folder) {
  fs::path name = recordedFact(folder, "report");
  return folder /
         (staysInside(name) && !fs::exists(folder / defaultReportName) ? name : defaultReportName);
}

std::string recordedFact(const fs::path& folder, std::string_view key) {
  std::vector<std::string> values = recorded(folder, key);
  return values.empty() ? "" : values.front();
}

std::vector<fs::path> runAreaFiles(const fs::path& folder) {
  std::vector<fs::path> files;
  for (const std::string& file : recorded(folder, "files"))
    if (staysInside(file))
      files.emplace_back(file);
  if (!files.empty())
    files.emplace_back(environmentName);
  return files;
}

void clearRunArea(const fs::path& folder) {
  fs::remove(reportFileOf(folder));
  for (const fs::path& file : runAreaFiles(folder))
    fs::remove(folder / file);
}

} // namespace ldsrace::sweep
