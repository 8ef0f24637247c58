#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "internal/base/result.h"
#include "internal/base/secret.h"
#include "internal/tfserver/endpoint.h"
#include "internal/tfserver/service.h"

namespace flux::tfserver {

// A gRPC server for calls that have one request and any number of responses.
// It deals in encoded messages, and gives each call a thread of its own.
class RpcServer {
 public:
  struct MutualTls {
    std::string certificate_pem;
    Secret key_pem;
    // The only client that is let in.
    std::string client_certificate_pem;
  };
  // As Service::Handle().
  using Handler =
      std::function<Status(std::string_view method, const std::string& request, const Send& send)>;

  static Result<std::unique_ptr<RpcServer>> Start(const Endpoint& endpoint,
                                                  const std::optional<MutualTls>& tls,
                                                  Handler handler);

  // Closes every connection, and waits for the handlers that are running.
  virtual ~RpcServer() = default;
};

}  // namespace flux::tfserver
