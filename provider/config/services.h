#pragma once

#include <memory>
#include <mutex>

#include "internal/git/pool.h"
#include "internal/kube/pool.h"
#include "internal/lifecycle/operation.h"
#include "internal/manifests/flux_files.h"
#include "internal/manifests/parsed_files.h"
#include "internal/oci/pool.h"
#include "internal/source/git_settings.h"
#include "internal/tf/schema.h"
#include "provider/common/run_claims.h"

namespace flux::provider {

// Whether a resource needs the provider block's repository.
enum class UsesGit : bool { kNo, kYes };

// The provider's configuration, and the connections that its resources share. Nothing connects
// until a resource needs it, so the configuration may be absent or unknown until then. Safe to
// share between threads, apart from Configure().
//
// In each method, `resource_kubernetes` is a resource's `kubernetes` attribute; null means the
// provider's.
class Services {
 public:
  static tf::Attributes ConfigAttributes();
  void Configure(const tf::Value& config);

  const tf::Value& git() const { return config_["git"]; }
  readiness::PollSettings polling() const;
  RunClaims& claims() { return claims_; }

  bool ClusterIsKnown(const tf::Value& resource_kubernetes) const;
  // Whether all that Environment() needs is known.
  bool CanConnect(const tf::Value& resource_kubernetes, UsesGit uses_git) const;
  // Each fails, saying what to add, if the configuration has no repository or no cluster.
  Status RequireGit() const;
  Status RequireCluster(const tf::Value& resource_kubernetes) const;

  // Each needs its part of the configuration to be known, and uses no network.
  Result<std::shared_ptr<kube::Client>> Cluster(const tf::Value& resource_kubernetes);
  Result<lifecycle::Environment> Environment(const tf::Value& resource_kubernetes,
                                             UsesGit uses_git);
  // See kube::ClientPool::ConnectAnonymously().
  Result<std::shared_ptr<kube::Client>> AnonymousCluster(const tf::Value& resource_kubernetes);
  // For a cluster that is gone: its client answers every request with "not found".
  Result<lifecycle::Environment> EnvironmentWithoutCluster(UsesGit uses_git);
  // Where releases and remote kustomize resources come from. Downloads use the proxy and the
  // certificate authority of `git`, if those are known.
  Result<manifests::BuildInputs> BuildInputs();

 private:
  tf::Value Kubernetes(const tf::Value& resource_kubernetes) const;
  Result<kube::ConnectionOptions> ConnectionOptions(const tf::Value& resource_kubernetes) const;
  Result<lifecycle::Environment> EnvironmentWith(std::shared_ptr<kube::Client> cluster,
                                                 UsesGit uses_git);
  source::OpenRemote RemoteOpener();

  tf::Value config_;
  kube::ClientPool clusters_;
  git::Pool remotes_;
  oci::Pool registries_;
  RunClaims claims_;
  std::mutex releases_mutex_;
  std::shared_ptr<release::Source> releases_;
  const std::shared_ptr<manifests::ParsedFiles> parsed_releases_ =
      std::make_shared<manifests::ParsedFiles>();
};

}  // namespace flux::provider
