#pragma once

#include <memory>
#include <mutex>

#include "internal/bootstrap/environment.h"
#include "internal/git/pool.h"
#include "internal/kube/pool.h"
#include "internal/tf/operation.h"
#include "internal/tf/schema.h"
#include "provider/run_claims.h"

namespace flux::provider {

// The provider's configuration, and the connections that its resources share. Nothing connects
// until a resource needs it, so the configuration may be absent or unknown until then. Safe to
// share between threads, apart from Configure().
//
// In each method, `own_kubernetes` is a resource's `kubernetes` attribute; null means the
// provider's.
class Services {
 public:
  static tf::Attributes ConfigAttributes();
  void Configure(const tf::Value& config);

  const tf::Value& git() const { return config_["git"]; }
  readiness::PollSettings polling() const;
  RunClaims& claims() { return claims_; }

  bool ClusterIsKnown(const tf::Value& own_kubernetes) const;
  // These fail, naming what is missing, unless the configuration provides it.
  Status RequireGit() const;
  Status RequireCluster(const tf::Value& own_kubernetes) const;

  // Each needs its part of the configuration to be known, and uses no network.
  Result<std::shared_ptr<kube::Client>> Cluster(const tf::Value& own_kubernetes);
  Result<bootstrap::Environment> Environment(const tf::Value& own_kubernetes);
  // See kube::ClientPool::ConnectAnonymously().
  Result<std::shared_ptr<kube::Client>> AnonymousCluster(const tf::Value& own_kubernetes);
  // For a cluster that is gone: every request to it finds nothing.
  Result<bootstrap::Environment> EnvironmentWithoutCluster();
  // Uses the proxy and certificate authority of `git` as far as they are known.
  Result<bootstrap::Sources> Sources();

 private:
  Result<kube::ConnectionOptions> ConnectionOptions(const tf::Value& own_kubernetes) const;
  Result<bootstrap::Environment> EnvironmentOf(std::shared_ptr<kube::Client> cluster);
  bootstrap::OpenRemote RemoteOpener();

  tf::Value config_;
  kube::ClientPool clusters_;
  git::Pool remotes_;
  RunClaims claims_;
  std::mutex releases_mutex_;
  std::shared_ptr<release::Source> releases_;
};

// Moves the warnings of a finished step to the operation, and passes its result on.
template <typename T>
Result<T> Reporting(tf::Operation& operation, Warnings& warnings, Result<T> result) {
  for (Warning& warning : std::exchange(warnings, {})) {
    operation.diagnostics.AddWarning(std::move(warning.summary), std::move(warning.detail));
  }
  return result;
}

}  // namespace flux::provider
