#include "internal/kube/pool.h"

#include <map>
#include <mutex>

#include "internal/kube/rest_client.h"

namespace flux::kube {
namespace {

Result<Connection> CheckAndResolve(const ConnectionOptions& options) {
  if (!(options.rate_limit.qps > 0) || options.rate_limit.burst < 1) {
    return Fail(ErrorCode::kInvalid, "qps must be above 0, and burst at least 1");
  }
  return ResolveConnection(options);
}

}  // namespace

struct ClientPool::State {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<RateLimiter>> limiters;
  std::vector<std::pair<Connection, std::shared_ptr<Client>>> clients;

  Result<std::shared_ptr<Client>> ClientFor(const Connection& connection, const RateLimit& limit) {
    const std::scoped_lock lock(mutex);
    for (const auto& [known, client] : clients) {
      if (known == connection) return client;
    }
    std::shared_ptr<http::Client> http =
        TRY(While("the cluster at " + connection.address, http::NewClient(connection.transport)));
    std::shared_ptr<RateLimiter>& limiter = limiters[connection.address];
    if (!limiter) limiter = std::make_shared<RateLimiter>(limit);
    return clients.emplace_back(connection, NewRestClient(connection, http, limiter)).second;
  }
};

ClientPool::ClientPool() : state_(std::make_unique<State>()) {}
ClientPool::~ClientPool() = default;

Result<std::shared_ptr<Client>> ClientPool::Connect(const ConnectionOptions& options) {
  return state_->ClientFor(TRY(CheckAndResolve(options)), options.rate_limit);
}

Result<std::shared_ptr<Client>> ClientPool::ConnectAnonymously(const ConnectionOptions& options) {
  const Connection connection = TRY(CheckAndResolve(options));
  return state_->ClientFor({.address = connection.address, .transport = connection.transport},
                           options.rate_limit);
}

}  // namespace flux::kube
