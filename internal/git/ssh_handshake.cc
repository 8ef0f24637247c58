#include "internal/git/ssh_handshake.h"

#include "internal/base/strings.h"

namespace flux::git {

Handshake ShakeHands(const Context& context, const SshRoute& route) {
  Result<Tunnel> tunnel = Tunnel::Open(context, route.url, route.proxy_url);
  if (!tunnel) return {std::unexpected(std::move(tunnel).error())};
  Handshake handshake;
  handshake.session = SshSession::Start(context, *std::move(tunnel),
                                        Join(route.host_key_algorithms, ","), handshake.opening);
  return handshake;
}

void EarlyHandshake::Begin(const SshRoute& route) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(is_too_late_, true)) return;
  route_ = route;
  pending_ = std::async(std::launch::async, ShakeHands, Context(stop_.get_token()), route);
}

Handshake EarlyHandshake::Take(const Context& context, const SshRoute& route) {
  std::future<Handshake> taken;
  {
    const std::lock_guard lock(mutex_);
    is_too_late_ = true;
    if (route == route_) taken = std::move(pending_);
  }
  if (!taken.valid()) return {Fail(ErrorCode::kNotFound, "no handshake was begun early")};
  while (taken.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
    if (!context.Check()) stop_.request_stop();
  }
  return taken.get();
}

}  // namespace flux::git
