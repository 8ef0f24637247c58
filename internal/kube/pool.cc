#include "internal/kube/pool.h"

#include <algorithm>
#include <list>
#include <map>
#include <mutex>

#include "internal/kube/rest_client.h"

namespace flux::kube {
namespace {

constexpr size_t kMostUnusedClients = 32;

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
  using Entry = std::pair<Connection, std::shared_ptr<Client>>;
  std::list<Entry> clients;  // the one that was asked for last comes first

  // A client's open connection holds a socket and buffers, and a fleet may have hundreds.
  void DropOldestUnused() {
    size_t unused = 0;
    clients.remove_if([&](const Entry& entry) {
      return entry.second.use_count() == 1 && ++unused > kMostUnusedClients;
    });
  }

  Result<std::shared_ptr<Client>> ClientFor(const Connection& connection, const RateLimit& limit) {
    const std::scoped_lock lock(mutex);
    if (const auto known = std::ranges::find(clients, connection, &Entry::first);
        known != clients.end()) {
      clients.splice(clients.begin(), clients, known);
      return known->second;
    }
    DropOldestUnused();
    std::shared_ptr<http::Client> http =
        TRY(While("the cluster at " + connection.address, http::NewClient(connection.transport)));
    std::shared_ptr<RateLimiter>& limiter = limiters[connection.address];
    if (!limiter) limiter = std::make_shared<RateLimiter>(limit);
    return clients.emplace_front(connection, NewRestClient(connection, http, limiter)).second;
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
