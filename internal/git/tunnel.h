#pragma once

#include <cstddef>
#include <memory>

#include "internal/base/context.h"
#include "internal/base/os/sockets.h"
#include "internal/base/secret.h"
#include "internal/base/url.h"

namespace flux::git {

// A TCP connection, direct or through a proxy. libcurl makes it, since it knows every kind of proxy
// and can abandon a name lookup.
class Tunnel {
 public:
  // The proxy is as http::ChooseProxy() decides. kProxyRefused if it refuses the connection or is
  // not trusted, and kUnavailable for any other failure to connect.
  static Result<Tunnel> Open(const Context& context, const Url& target, const Secret& proxy_url);
  Tunnel(Tunnel&&) noexcept;
  ~Tunnel();

  // These never block. They return a count, 0 at the end of the stream, or a negated errno.
  std::ptrdiff_t Send(const void* data, size_t size);
  std::ptrdiff_t Receive(void* data, size_t size);
  // Returns when the connection is ready in `direction`, or after a tenth of a second.
  void Wait(os::Direction direction) const;

  os::SocketHandle socket() const;

 private:
  struct State;
  Tunnel();

  std::unique_ptr<State> state_;
};

}  // namespace flux::git
