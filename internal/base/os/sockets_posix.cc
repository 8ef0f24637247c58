#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <system_error>

#include "internal/base/environment.h"
#include "internal/base/os/descriptors_posix.h"
#include "internal/base/os/sockets.h"

namespace flux::os {
namespace {

std::unexpected<Error> SystemError() {
  return Fail(ErrorCode::kFailed, "{}", std::generic_category().message(errno));
}

class UnixConnection final : public LocalConnection {
 public:
  explicit UnixConnection(UniqueFd socket) : socket_(std::move(socket)) {}

  Status Send(std::string_view message) override {
    if (send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0) return SystemError();
    return {};
  }

  Result<std::string> Receive(std::chrono::milliseconds timeout) override {
    if (!WaitForSocket(socket_.get(), Direction::kReceive, timeout)) return "";
    std::array<char, 4096> buffer{};
    const ssize_t count = recv(socket_.get(), buffer.data(), buffer.size(), 0);
    if (count < 0) return SystemError();
    if (count == 0) return Fail(ErrorCode::kFailed, "the connection has closed");
    return std::string(buffer.data(), count);
  }

 private:
  UniqueFd socket_;
};

}  // namespace

std::optional<std::string> ParseIpAddress(std::string_view text) {
  std::array<char, 16> bytes{};
  const bool v6 = text.contains(':');
  if (inet_pton(v6 ? AF_INET6 : AF_INET, std::string(text).c_str(), bytes.data()) != 1) {
    return std::nullopt;
  }
  return std::string(bytes.data(), v6 ? bytes.size() : 4);
}

bool WaitForSocket(SocketHandle socket, Direction direction, std::chrono::milliseconds timeout) {
  pollfd watched{.fd = static_cast<int>(socket),
                 .events = static_cast<short>(direction == Direction::kSend ? POLLOUT : POLLIN)};
  return poll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

size_t MaxLocalSocketPathLength() { return sizeof(sockaddr_un::sun_path) - 1; }

std::string SshAgentPath() { return GetEnv("SSH_AUTH_SOCK"); }

Result<std::unique_ptr<LocalConnection>> LocalConnection::Open(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, MaxLocalSocketPathLength());
  UniqueFd socket = OpenNonBlockingUnixSocket();
  if (!socket ||
      connect(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)) != 0) {
    return SystemError();
  }
  return std::make_unique<UnixConnection>(std::move(socket));
}

}  // namespace flux::os
