// IP addresses, waiting on a library's socket, and connections to programs on this machine.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "internal/base/result.h"

namespace flux::os {

// The 4 or 16 bytes of an IPv4 or IPv6 address, which has no brackets or port. Nothing for any
// other text.
std::optional<std::string> ParseIpAddress(std::string_view text);

// Holds any system's socket handle.
using SocketHandle = std::intptr_t;
enum class Direction : uint8_t { kReceive, kSend };

// Waits until the socket is ready in `direction`, or has closed or failed. False if `timeout` or a
// signal comes first.
bool WaitForSocket(SocketHandle socket, Direction direction, std::chrono::milliseconds timeout);

// The longest path that a Unix socket can have. It is 0 where gRPC cannot listen on one.
size_t MaxLocalSocketPathLength();

// Where ssh-agent listens: SSH_AUTH_SOCK, or else the system's own place. Empty if there is
// neither.
std::string SshAgentPath();

// A connection to a program that listens at a Unix socket or a named pipe, such as ssh-agent. No
// child process inherits it. The message of an error is only the system's reason.
class LocalConnection {
 public:
  static Result<std::unique_ptr<LocalConnection>> Open(const std::string& path);
  virtual ~LocalConnection() = default;

  // Never blocks, so `message` must fit the system's buffer, as a few kilobytes do.
  virtual Status Send(std::string_view message) = 0;
  // The bytes that arrive within `timeout`, which may be none. Fails once the connection has
  // closed.
  virtual Result<std::string> Receive(std::chrono::milliseconds timeout) = 0;
};

}  // namespace flux::os
