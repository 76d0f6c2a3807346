#include "driver/process.h"

#include <chrono>
#include <csignal>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <system_error>
#include <unistd.h>

namespace ldsrace::driver {
namespace {

using Clock = std::chrono::steady_clock;

std::vector<char*> nullTerminated(std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (std::string& string : strings)
    pointers.push_back(string.data());
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environmentOf(const Command& command) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry)
    if (std::string text = *entry; !command.environment.contains(text.substr(0, text.find('='))))
      entries.push_back(text);
  for (const auto& [name, value] : command.environment)
    entries.emplace_back(name).append("=").append(value);
  return entries;
}

/// Holds signals back, so that they can be waited for.
class HeldSignals {
public:
  HeldSignals() {
    sigemptyset(&held);
    for (int number : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM})
      sigaddset(&held, number);
    std::signal(SIGCHLD, SIG_DFL); // If it were ignored, there would be no exit status.
    sigprocmask(SIG_BLOCK, &held, &before);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &before, nullptr); }

  /// The signal's number is 0 if none came in time.
  [[nodiscard]] siginfo_t wait(std::optional<Clock::time_point> deadline) const {
    siginfo_t signal{};
    int64_t left =
        deadline ? std::max<int64_t>(std::chrono::nanoseconds(*deadline - Clock::now()).count(), 0)
                 : 0;
    timespec limit = {left / 1'000'000'000, left % 1'000'000'000};
    sigtimedwait(&held, &signal, deadline ? &limit : nullptr);
    return signal;
  }

  sigset_t before{};

private:
  sigset_t held{};
};

pid_t spawn(const Command& command, const sigset_t& signalMask, bool inOwnGroup) {
  std::vector<std::string> words = command.words;
  std::vector<std::string> environment = environmentOf(command);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &signalMask);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGMASK | (inOwnGroup ? POSIX_SPAWN_SETPGROUP : 0));
  pid_t child = 0;
  int error = posix_spawnp(&child, words[0].c_str(), nullptr, &attributes,
                           nullTerminated(words).data(), nullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  return child;
}

} // namespace

ProcessEnd runProcess(const Command& command) {
  // Orphans become our children, so that we know whether any is still at work.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A group of its own cannot read the terminal, so it gets one only when it may have to be killed.
  bool inOwnGroup = command.timeoutSeconds.has_value();
  HeldSignals signals;
  pid_t child = spawn(command, signals.before, inOwnGroup);
  pid_t target = inOwnGroup ? -child : child;

  auto after = [](double seconds) {
    return Clock::now() +
           std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>(seconds));
  };
  std::optional<Clock::time_point> deadline;
  if (command.timeoutSeconds)
    deadline = after(*command.timeoutSeconds);
  constexpr double graceSeconds = 1;

  ProcessEnd end;
  bool hasEnded = false;
  while (true) {
    int status = 0;
    pid_t ended = waitpid(-1, &status, WNOHANG);
    if (ended < 0)
      return end;
    if (ended == child) {
      end.returnCode = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
      hasEnded = true;
      deadline = after(graceSeconds);
    }
    if (ended != 0)
      continue;

    siginfo_t signal = signals.wait(deadline);
    if (signal.si_signo == 0 && deadline && Clock::now() >= *deadline) {
      if (hasEnded) {
        end.leftProcesses = true;
        return end;
      }
      end.timedOut = !end.interrupted;
      kill(target, SIGKILL);
      deadline.reset();
    } else if (signal.si_signo != 0 && signal.si_signo != SIGCHLD && !hasEnded) {
      end.interrupted = true;
      if (inOwnGroup || signal.si_code != SI_KERNEL) // The terminal signals its whole group.
        kill(target, signal.si_signo);
      deadline = after(5 * graceSeconds);
    }
  }
}

} // namespace ldsrace::driver
