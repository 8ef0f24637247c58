#pragma once

#include <sys/types.h>

#include <memory>

#include "internal/base/context.h"
#include "internal/base/secret.h"
#include "internal/base/url.h"

namespace flux::git {

// A TCP connection, direct or through a proxy. libcurl makes it, since it knows every kind of proxy
// and can abandon a name lookup.
class Tunnel {
 public:
  // The proxy is as http::ChooseProxy() decides.
  static Result<Tunnel> Open(const Context& context, const Url& target, const Secret& proxy_url);
  Tunnel(Tunnel&&) noexcept;
  ~Tunnel();

  // These never block. They return a count, 0 at the end of the stream, or a negated errno.
  ssize_t Send(const void* data, size_t size);
  ssize_t Receive(void* data, size_t size);
  // Returns when it is worth trying to send, or else to receive, or after a moment.
  void Wait(bool to_send) const;

  int socket() const;

 private:
  struct State;
  Tunnel();

  std::unique_ptr<State> state_;
};

}  // namespace flux::git
