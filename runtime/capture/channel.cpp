#include "runtime/capture/channel.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <system_error>
#include <unistd.h>
#include <utility>

namespace ldsrace::capture {
namespace {

struct Header {
  uint64_t kind;
  Range memory;
  uint64_t nameBytes;
  uint64_t dataBytes;
};

/// A message up to this size is sent in one piece, which wakes the other end only once.
constexpr size_t smallData = 1 << 14;

void sendAll(int socket, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t sent = ::send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR)
      return;
    bytes.remove_prefix(std::max<ssize_t>(sent, 0));
  }
}

bool receiveAll(int socket, std::span<char> bytes) {
  while (!bytes.empty()) {
    ssize_t received = recv(socket, bytes.data(), bytes.size(), MSG_WAITALL);
    if (received == 0 || (received < 0 && errno != EINTR))
      return false;
    bytes = bytes.subspan(std::max<ssize_t>(received, 0));
  }
  return true;
}

Channel socketFor(const std::string& path, decltype(bind) attach) {
  Channel channel(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address = {.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  if (attach(channel.descriptor(), reinterpret_cast<sockaddr*>(&address), sizeof address) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot open " + path);
  return channel;
}

} // namespace

bool isSet(const char* variable) {
  const char* value = std::getenv(variable);
  return value != nullptr && std::string_view(value) == "1";
}

std::string packed(std::span<const Range> ranges) {
  return {reinterpret_cast<const char*>(ranges.data()), ranges.size_bytes()};
}

Ranges unpacked(const std::string& data) {
  Ranges ranges(data.size() / sizeof(Range));
  data.copy(reinterpret_cast<char*>(ranges.data()), ranges.size() * sizeof(Range));
  return ranges;
}

Channel::Channel(Channel&& other) noexcept : socket(std::exchange(other.socket, -1)) {}

Channel& Channel::operator=(Channel&& other) noexcept {
  std::swap(socket, other.socket);
  return *this;
}

Channel::~Channel() {
  if (socket >= 0)
    close(socket);
}

Channel Channel::connectTo(const std::string& path) {
  return socketFor(path, [](int socket, const sockaddr* address, socklen_t bytes) noexcept {
    return connect(socket, address, bytes);
  });
}

Channel Channel::listenAt(const std::string& path) {
  return socketFor(path, [](int socket, const sockaddr* address, socklen_t bytes) noexcept {
    return bind(socket, address, bytes) != 0 ? -1 : listen(socket, SOMAXCONN);
  });
}

void Channel::send(const Message& message) const {
  Header header = {static_cast<uint64_t>(message.kind), message.memory, message.name.size(),
                   message.data.size()};
  std::string_view data = message.data;
  std::string start(reinterpret_cast<const char*>(&header), sizeof header);
  start.append(message.name).append(data.substr(0, smallData));
  sendAll(socket, start);
  sendAll(socket, data.substr(std::min(smallData, data.size())));
}

std::optional<Message> Channel::receive() const {
  Header header{};
  if (!receiveAll(socket, {reinterpret_cast<char*>(&header), sizeof header}))
    return std::nullopt;
  Message message = {static_cast<Message::Kind>(header.kind), header.memory,
                     std::string(header.nameBytes, 0), std::string(header.dataBytes, 0)};
  if (!receiveAll(socket, message.name) || !receiveAll(socket, message.data))
    return std::nullopt;
  return message;
}

} // namespace ldsrace::capture
