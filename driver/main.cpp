#include "driver/command.h"
#include "driver/conclude.h"

#include <CLI/CLI.hpp>

#include <algorithm>
#include <map>
#include <string_view>

using namespace ldsrace::driver;

static ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Finds LDS races and missing waits in AMD GPU kernels.", "ldsrace");
  app.set_version_flag("--version", "ldsrace " LDSRACE_VERSION);
  app.require_subcommand(1);

  std::map<CLI::App*, Action> actions;
  auto add = [&](const char* name, Action (*define)(CLI::App&)) {
    CLI::App* command = app.add_subcommand(name);
    actions[command] = define(*command);
  };
  add("opcodes", defineOpcodes);
  add("run", defineRun);
  add("check", defineCheck);
  add("waitcheck", defineWaitcheck);
  add("launch", defineLaunch);
  add("sweep", defineSweep);
  add("gate", defineGate);
  add("dashboard", defineDashboard);

  char** end = argv + argc;
  char** dashes = std::find(argv, end, std::string_view("--"));
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? ExitStatus::Pass : ExitStatus::BadUsage;
  }
  return actions.at(app.get_subcommands().front())({dashes == end ? end : dashes + 1, end});
}

int main(int argc, char** argv) {
  try {
    return static_cast<int>(dispatch(argc, argv));
  } catch (const std::exception& error) {
    printError(error.what());
    return static_cast<int>(ExitStatus::NoVerdict);
  }
}
