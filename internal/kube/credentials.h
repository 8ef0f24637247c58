// Credentials that may change while they are in use.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>

#include "internal/kube/connection.h"

namespace flux::kube {

// What one request needs in order to authenticate. A client certificate is part of `http`.
struct Login {
  Secret authorization;
  std::shared_ptr<http::Client> http;
  uint64_t serial = 0;
};

// Safe to share between threads: however many need a renewal, it happens once.
class Credentials {
 public:
  // `http` was made from `connection.transport`.
  Credentials(Connection connection, std::shared_ptr<http::Client> http);

  // Reruns the plugin once its credential has expired, and rereads a token file every minute.
  Result<Login> Current(const Context& context);
  // Notes that the server refused `login`, and says whether Current() may now give another.
  bool Reject(const Login& login);

 private:
  struct Lease {
    Login login;
    std::string certificate_pem;  // from the plugin
    WallTime expiry = WallTime::max();
  };

  Result<Lease> RereadToken(const Context& context, Lease lease) const;
  Result<Lease> RerunPlugin(const Context& context, Lease lease) const;

  const Connection connection_;
  std::mutex mutex_;
  std::condition_variable renewed_;
  bool renewing_ = false;
  Status last_renewal_;
  Lease lease_;
};

}  // namespace flux::kube
