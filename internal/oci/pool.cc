#include "internal/oci/pool.h"

#include <mutex>
#include <utility>
#include <vector>

#include "internal/oci/network_registry.h"

namespace flux::oci {
namespace {

http::ClientOptions ClientOptionsFor(const Access& access) {
  const bool has_certificates = !access.ca_pem.empty() || !access.client_certificate_pem.empty();
  return {.ca_pem = access.ca_pem,
          .insecure = access.insecure && !has_certificates,
          .client_certificate_pem = access.client_certificate_pem,
          .client_key_pem = access.client_key_pem,
          .proxy_url = access.proxy_url};
}

}  // namespace

struct Pool::State {
  std::shared_ptr<LayerCache> layers;
  std::mutex mutex;
  std::vector<std::pair<Access, std::shared_ptr<Registry>>> opened;
};

Pool::Pool(const std::string& cache_directory) : state_(std::make_unique<State>()) {
  state_->layers = std::make_shared<LayerCache>(cache_directory);
}

Pool::~Pool() = default;

Result<std::shared_ptr<Registry>> Pool::Open(const Access& access) {
  const std::lock_guard lock(state_->mutex);
  for (const auto& [earlier, registry] : state_->opened) {
    if (earlier == access) return registry;
  }
  std::shared_ptr<http::Client> client = TRY(http::NewClient(ClientOptionsFor(access)));
  std::shared_ptr<Registry> registry =
      NewNetworkRegistry(access, std::move(client), state_->layers);
  state_->opened.emplace_back(access, registry);
  return registry;
}

}  // namespace flux::oci
