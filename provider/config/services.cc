#include "provider/config/services.h"

#include "internal/base/environment.h"
#include "internal/http/client.h"
#include "internal/kube/absent_client.h"
#include "internal/source/remote_resources.h"
#include "provider/common/attribute_names.h"
#include "provider/config/git_settings.h"
#include "provider/config/kubernetes_settings.h"
#include "provider/config/polling_settings.h"

namespace flux::provider {
namespace {

std::unexpected<Error> NotConfigured(std::string detail) {
  return Refuse("The provider is not configured", std::move(detail));
}

}  // namespace

tf::Attributes Services::ConfigAttributes() {
  return {ProviderKubernetesAttribute(), GitAttribute(), PollingAttribute()};
}

void Services::Configure(const tf::Value& config) {
  config_ = config;
  claims_.Clear();
  releases_ = nullptr;
}

readiness::PollSettings Services::polling() const { return ToPollSettings(config_["polling"]); }

tf::Value Services::Kubernetes(const tf::Value& resource_kubernetes) const {
  return resource_kubernetes.is_null() ? config_[attr::kKubernetes] : resource_kubernetes;
}

bool Services::ClusterIsKnown(const tf::Value& resource_kubernetes) const {
  return Kubernetes(resource_kubernetes).IsWhollyKnown();
}

bool Services::CanConnect(const tf::Value& resource_kubernetes, UsesGit uses_git) const {
  return ClusterIsKnown(resource_kubernetes) && (uses_git == UsesGit::kNo || git().IsWhollyKnown());
}

Status Services::RequireGit() const {
  if (!git().is_null()) return {};
  return NotConfigured(
      "This resource needs a Git repository, and the provider block has no `git`. Add "
      "git = { url = \"...\" } to provider \"flux\".");
}

Status Services::RequireCluster(const tf::Value& resource_kubernetes) const {
  // An omitted `kubernetes` never means the cluster of the pod that the provider runs in. To ask
  // for that cluster, the user writes `kubernetes = {}`.
  if (!Kubernetes(resource_kubernetes).is_null() || !GetEnv("KUBE_CONFIG_PATH").empty() ||
      !GetEnv("KUBE_CONFIG_PATHS").empty()) {
    return {};
  }
  return NotConfigured(
      "This resource needs a cluster, and the provider block has no `kubernetes`. Add "
      "kubernetes = { config_path = \"...\" } to provider \"flux\" or to the resource.");
}

Result<kube::ConnectionOptions> Services::ConnectionOptions(
    const tf::Value& resource_kubernetes) const {
  TRY(RequireCluster(resource_kubernetes));
  kube::ConnectionOptions options = TRY(ToConnectionOptions(Kubernetes(resource_kubernetes)));
  options.rate_limit = ToRateLimit(config_["polling"]);
  return options;
}

Result<std::shared_ptr<kube::Client>> Services::Cluster(const tf::Value& resource_kubernetes) {
  return WithSummary("Cannot connect to the cluster",
                     clusters_.Connect(TRY(ConnectionOptions(resource_kubernetes))));
}

Result<std::shared_ptr<kube::Client>> Services::AnonymousCluster(
    const tf::Value& resource_kubernetes) {
  return clusters_.ConnectAnonymously(TRY(ConnectionOptions(resource_kubernetes)));
}

source::OpenRemote Services::RemoteOpener() {
  return [this](const git::Access& access, const git::Committer& committer) {
    return remotes_.Open(access, committer);
  };
}

Result<manifests::BuildInputs> Services::BuildInputs() {
  git::Access access;
  access.proxy_url = Secret(git()["proxy_url"].AsString());
  access.http.certificate_authority = git()["http"]["certificate_authority"].AsString();
  const std::scoped_lock lock(releases_mutex_);
  if (!releases_) {
    // Download releases with Git's certificate authority and proxy: a company's mirror usually has
    // the same authority as its Git server, and its network has one proxy.
    const http::ClientOptions options{.ca_pem = access.http.certificate_authority,
                                      .proxy_url = access.proxy_url};
    releases_ = release::NewSource(
        TRY(WithSummary("Invalid Git settings", http::NewClient(options))), CacheDirectory());
  }
  return manifests::BuildInputs{releases_, source::NewRemoteLoader(access, RemoteOpener()),
                                parsed_releases_};
}

Result<lifecycle::Environment> Services::Environment(const tf::Value& resource_kubernetes,
                                                     UsesGit uses_git) {
  if (uses_git == UsesGit::kYes) TRY(RequireGit());
  return EnvironmentWith(TRY(Cluster(resource_kubernetes)), uses_git);
}

Result<lifecycle::Environment> Services::EnvironmentWithoutCluster(UsesGit uses_git) {
  if (uses_git == UsesGit::kYes) TRY(RequireGit());
  return EnvironmentWith(kube::NewAbsentClient(), uses_git);
}

Result<lifecycle::Environment> Services::EnvironmentWith(std::shared_ptr<kube::Client> cluster,
                                                         UsesGit uses_git) {
  lifecycle::Environment environment{.polling = polling(), .open_remote = RemoteOpener()};
  environment.cluster = std::move(cluster);
  environment.open_registry = [this](const oci::Access& access) {
    return registries_.Open(access);
  };
  if (uses_git == UsesGit::kYes) {
    environment.git = TRY(ToGitSettings(git()));
    TRY(WithSummary("Cannot read the signing key", LoadKeyRing(git(), environment.git.committer)));
  }
  environment.build_inputs = TRY(BuildInputs());
  return environment;
}

}  // namespace flux::provider
