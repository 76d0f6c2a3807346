// How a captured program talks to `ldsrace diff`, over a Unix socket. After each launch the program
// says which bytes were written and stands still while the driver reads what it needs, so nothing
// is stored and the traffic is proportional to what kernels write.
#pragma once

#include "runtime/capture/ranges.h"

#include <optional>
#include <span>
#include <string>

namespace ldsrace::capture {

/// The path of the driver's socket. Without it nothing is captured.
inline constexpr const char* socketVariable = "LDSRACE_CAPTURE_SOCKET";
/// If 1, written bytes are found by comparing all memory before and after a launch. That is the
/// only way on a GPU.
inline constexpr const char* scanVariable = "LDSRACE_CAPTURE_SCAN";
/// The path of a file that holds FPSan's Trace, if there is to be one.
inline constexpr const char* traceVariable = "LDSRACE_CAPTURE_TRACE";

/// Whether the variable is 1.
bool isSet(const char* variable);

struct Message {
  enum class Kind : uint8_t {
    // From the program.
    Allocated, ///< `memory`, from the function `name`.
    Variable,  ///< `memory`, with the symbol `name`.
    Freed,     ///< `memory`.
    Code,      ///< `data` starts with a bundle or code object. The Answer lists variables to find.
    Kernel,    ///< `name` is about to run. The Answer has a Range for each of its parameters.
    Arguments, ///< `data` has those of the launch that follows.
    Launched,  ///< The kernel `name` wrote the Ranges in `data`. Reads follow, and then Resume.
    CopyOut,   ///< The host is about to read `memory`. Reads follow, and then Resume.
    Exposed,   ///< The host can read the buffer at `memory` without a CopyOut.
    CopiedByGraph, ///< Likewise, and a graph may copy it between any two of its kernels.
    MayBeRead,     ///< The host may have read that buffer since the last launch.
    HostNode,      ///< From now on, graphs may call the host between two kernels.
    CopyOnDevice,  ///< `memory` goes to the Range in `data`, which is no nearer to the host.
    UnseenCopy,    ///< The function `name` may copy anything to the host.
    HostWrote, ///< It changed the Ranges in `data` since the last launch. Reads follow, and Resume.
    Printed,   ///< `data` went to the standard output during a launch.
    Gap,       ///< `name` says what could not be captured.
    // From the driver.
    Read, ///< The Answer has the bytes of the Ranges in `data`.
    Resume,
    // From either.
    Answer
  };

  Kind kind;
  Range memory;
  std::string name;
  std::string data;
};

std::string packed(std::span<const Range> ranges);
Ranges unpacked(const std::string& data);

/// One end of a connection.
class Channel {
public:
  explicit Channel(int socket) : socket(socket) {}
  Channel(Channel&& other) noexcept;
  Channel& operator=(Channel&& other) noexcept;
  ~Channel();

  // These two throw std::system_error.
  static Channel connectTo(const std::string& path);
  /// A channel that carries no messages: it only has connections to accept.
  static Channel listenAt(const std::string& path);

  /// Does nothing if the other end has gone.
  void send(const Message& message) const;
  /// Empty if the other end has gone.
  [[nodiscard]] std::optional<Message> receive() const;

  [[nodiscard]] int descriptor() const { return socket; }

private:
  int socket;
};

} // namespace ldsrace::capture
