#include "internal/kube/pool.h"

#include <map>
#include <mutex>

#include "internal/kube/rest_client.h"

namespace flux::kube {

struct ClientPool::State {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<RateLimiter>> limiters;
  std::vector<std::pair<Connection, std::shared_ptr<Client>>> clients;
};

ClientPool::ClientPool() : state_(std::make_unique<State>()) {}
ClientPool::~ClientPool() = default;

Result<std::shared_ptr<Client>> ClientPool::Connect(const ConnectionOptions& options) {
  if (!(options.rate_limit.qps > 0) || options.rate_limit.burst < 1) {
    return Fail(ErrorCode::kInvalid, "qps must be above 0, and burst at least 1");
  }
  const Connection connection = TRY(ResolveConnection(options));
  const std::scoped_lock lock(state_->mutex);
  for (const auto& [known, client] : state_->clients) {
    if (known == connection) return client;
  }
  std::shared_ptr<http::Client> http =
      TRY(While("the cluster at " + connection.address, http::NewClient(connection.transport)));
  std::shared_ptr<RateLimiter>& limiter = state_->limiters[connection.address];
  if (!limiter) limiter = std::make_shared<RateLimiter>(options.rate_limit);
  return state_->clients.emplace_back(connection, NewRestClient(connection, http, limiter)).second;
}

}  // namespace flux::kube
