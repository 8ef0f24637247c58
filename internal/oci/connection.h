// Requests to one repository of a registry, with what the first ones learn: whether the registry
// speaks HTTPS, and the authorization that it accepts.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string_view>

#include "internal/base/cancellable_mutex.h"
#include "internal/oci/registry.h"
#include "internal/oci/transport.h"

namespace flux::oci {

// Safe to share between threads.
class Connection {
 public:
  Connection(Access access, std::shared_ptr<http::Client> client)
      : access_(std::move(access)), client_(std::move(client)) {}

  const Address& address() const { return access_.address; }

  // Sends `request` to `target`, which is a path with any query, and answers a challenge once. The
  // reply's status is 200: a 404 is kNotFound, and other codes are as for Registry. Does not retry.
  Result<Reply> Get(const Context& context, std::string_view target, http::Request request);

 private:
  struct Learned {
    std::optional<Url> origin;
    Secret authorization;
  };

  Learned learned();
  // Sends the first request, and so learns the origin.
  Result<Reply> Discover(const Context& context, std::string_view target, http::Request request);
  Result<Reply> Send(const Context& context, const Url& origin, std::string_view target,
                     const http::Request& request);
  // An authorization in place of the one that got `refusal`, or that one if there is no other.
  Result<Secret> Renew(const Context& context, const Secret& refused, const Reply& refusal);

  const Access access_;
  const std::shared_ptr<http::Client> client_;
  CancellableMutex renewal_{"another login to the same registry"};
  std::mutex mutex_;
  Learned learned_;
};

}  // namespace flux::oci
