// Requests to one API server as one user: authenticated, paced and retried.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "internal/kube/credentials.h"
#include "internal/kube/rate_limiter.h"
#include "internal/kube/rejection.h"

namespace flux::kube {

struct Call {
  std::string method = "GET";
  std::string path;  // escaped, with any query
  std::string accept = "application/json";
  std::string content_type = "application/json";
  const Node* body = nullptr;
  // Whether it is harmless to send again when the first may have taken effect.
  bool repeatable = true;
  bool concerns_secret = false;
  // When given, set to whether the server serves nothing at `path`.
  bool* unserved = nullptr;
  // When given, set to the HTTP status of the last reply.
  int* status = nullptr;
  // When given, set to the reasons in the last reply, if that is an error.
  Rejection* rejection = nullptr;
};

// Safe to share between threads.
class Transport {
 public:
  // `http` was made from `connection.transport`.
  Transport(const Connection& connection, std::shared_ptr<http::Client> http,
            std::shared_ptr<RateLimiter> limiter)
      : address_(connection.address),
        impersonation_(connection.impersonation),
        credentials_(connection, std::move(http)),
        limiter_(std::move(limiter)) {}

  const std::string& address() const { return address_; }
  // The body of a 2xx reply, which is always a map.
  Result<Node> Send(const Context& context, const Call& call);

 private:
  Result<http::Response> SendAuthenticated(const Context& context, http::Request& request);

  const std::string address_;
  const std::vector<http::Header> impersonation_;
  Credentials credentials_;
  const std::shared_ptr<RateLimiter> limiter_;
};

}  // namespace flux::kube
