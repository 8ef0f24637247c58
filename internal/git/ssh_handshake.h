// Reaching an SSH server and exchanging keys with it, now or ahead of time.
#pragma once

#include <future>
#include <memory>
#include <mutex>
#include <stop_token>
#include <string>
#include <vector>

#include "internal/git/ssh_session.h"

namespace flux::git {

struct SshRoute {
  Url url;
  Secret proxy_url;
  std::vector<std::string> host_key_algorithms;  // in order of preference

  bool operator==(const SshRoute&) const = default;
};

struct Handshake {
  Result<std::shared_ptr<SshSession>> session;  // its host key has not been checked
  SshOpening opening;
};

Handshake ShakeHands(const Context& context, const SshRoute& route);

// One handshake that is begun before anyone knows which host keys to trust. Safe to share between
// threads.
class EarlyHandshake {
 public:
  ~EarlyHandshake() { stop_.request_stop(); }

  // Does nothing after the first call of either method.
  void Begin(const SshRoute& route);
  // Waits for the handshake, if it is for `route` and nobody has taken it. Otherwise, or if the
  // context ends, the session is an error.
  Handshake Take(const Context& context, const SshRoute& route);

 private:
  std::mutex mutex_;
  bool is_too_late_ = false;
  SshRoute route_;
  std::stop_source stop_;
  std::future<Handshake> pending_;
};

}  // namespace flux::git
