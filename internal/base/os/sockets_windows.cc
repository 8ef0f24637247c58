#include <winsock2.h>
#include <ws2tcpip.h>

#include <array>
#include <thread>

#include "internal/base/environment.h"
#include "internal/base/os/handles_windows.h"
#include "internal/base/os/sockets.h"

namespace flux::os {
namespace {

using std::chrono::milliseconds;

constexpr DWORD kBusyPipeMilliseconds = 2000;

std::unexpected<Error> SystemError() {
  return Fail(ErrorCode::kFailed, "{}", DescribeError(GetLastError()));
}

class PipeConnection final : public LocalConnection {
 public:
  explicit PipeConnection(UniqueHandle pipe) : pipe_(std::move(pipe)) {}

  Status Send(std::string_view message) override {
    DWORD count = 0;
    if (!WriteFile(pipe_.get(), message.data(), static_cast<DWORD>(message.size()), &count,
                   nullptr))
      return SystemError();
    return {};
  }

  Result<std::string> Receive(milliseconds timeout) override {
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    std::string received;
    while (ReadAvailable(pipe_.get(), received)) {
      if (!received.empty() || std::chrono::steady_clock::now() >= deadline) return received;
      std::this_thread::sleep_for(milliseconds(2));
    }
    return Fail(ErrorCode::kFailed, "the connection has closed");
  }

 private:
  UniqueHandle pipe_;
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

bool WaitForSocket(SocketHandle socket, Direction direction, milliseconds timeout) {
  WSAPOLLFD watched{.fd = static_cast<SOCKET>(socket),
                    .events = static_cast<SHORT>(direction == Direction::kSend ? POLLOUT : POLLIN)};
  return WSAPoll(&watched, 1, static_cast<int>(timeout.count())) > 0;
}

size_t MaxLocalSocketPathLength() { return 0; }

std::string SshAgentPath() {
  const std::string chosen = GetEnv("SSH_AUTH_SOCK");
  return chosen.empty() ? R"(\\.\pipe\openssh-ssh-agent)" : chosen;
}

Result<std::unique_ptr<LocalConnection>> LocalConnection::Open(const std::string& path) {
  const std::wstring name = Widen(path);
  // The listener may learn who we are, but may not act as us.
  const auto connect = [&] {
    return UniqueHandle(CreateFileW(name.c_str(), GENERIC_READ | GENERIC_WRITE, 0, nullptr,
                                    OPEN_EXISTING, SECURITY_SQOS_PRESENT | SECURITY_IDENTIFICATION,
                                    nullptr));
  };
  while (true) {
    UniqueHandle pipe = connect();
    if (!pipe) {
      if (GetLastError() == ERROR_PIPE_BUSY && WaitNamedPipeW(name.c_str(), kBusyPipeMilliseconds))
        continue;
      return SystemError();
    }
    // The agent of Git Bash has an ordinary file here, which a request would overwrite.
    if (GetFileType(pipe.get()) != FILE_TYPE_PIPE)
      return Fail(ErrorCode::kFailed, "it is not a named pipe");
    return std::make_unique<PipeConnection>(std::move(pipe));
  }
}

}  // namespace flux::os
