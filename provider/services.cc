#include "provider/services.h"

#include "internal/base/duration.h"
#include "internal/base/environment.h"
#include "internal/bootstrap/remote_resources.h"
#include "internal/http/client.h"
#include "internal/kube/absent_client.h"
#include "internal/tf/validators.h"
#include "provider/git_settings.h"
#include "provider/kubernetes_settings.h"

namespace flux::provider {
namespace {

tf::Attribute PollingAttribute() {
  const tf::Validator positive{"above zero", [](const tf::Value& value) -> Status {
                                 if (value.AsDouble() > 0) return {};
                                 return Fail(ErrorCode::kInvalid, "it is {}", value.text());
                               }};
  return tf::Object("polling",
                    "How hard each cluster's API server is pressed, by all resources together.",
                    {tf::Number("qps", "Requests a second.").Fallback(50).Validate(positive),
                     tf::Number("burst", "Requests that may go at once, before `qps` applies.")
                         .Fallback(100)
                         .Validate(tf::IntegerBetween(1, 1'000'000)),
                     tf::String("min_interval", "The first pause of a wait.")
                         .Fallback("25ms")
                         .Validate(tf::PositiveDuration()),
                     tf::String("max_interval", "The pause that a wait backs off to.")
                         .Fallback("2s")
                         .Validate(tf::PositiveDuration())})
      .Fallback(tf::Value::Map());
}

std::unexpected<Error> Missing(std::string detail) {
  return Refuse("The provider is not configured", std::move(detail));
}

}  // namespace

tf::Attributes Services::ConfigAttributes() {
  return {KubernetesAttribute(
              "The cluster. With nothing set, `KUBE_CONFIG_PATH` and `KUBE_CONFIG_PATHS` are read, "
              "and then a pod's own credentials. `~/.kube/config` is never used unasked."),
          GitAttribute(), PollingAttribute()};
}

void Services::Configure(const tf::Value& config) {
  config_ = config;
  claims_.Clear();
  releases_ = nullptr;
}

readiness::PollSettings Services::polling() const {
  readiness::PollSettings settings;
  const tf::Value& polling = config_["polling"];
  settings.min_interval =
      ParseDuration(polling["min_interval"].AsString()).value_or(settings.min_interval);
  settings.max_interval =
      std::max(settings.min_interval,
               ParseDuration(polling["max_interval"].AsString()).value_or(settings.max_interval));
  return settings;
}

bool Services::ClusterIsKnown(const tf::Value& own_kubernetes) const {
  return (own_kubernetes.is_null() ? config_["kubernetes"] : own_kubernetes).IsWhollyKnown();
}

Status Services::RequireGit() const {
  if (!git().is_null()) return {};
  return Missing(
      "This resource needs a Git repository, and the provider block has no `git`. Add "
      "git = { url = \"...\" } to provider \"flux\".");
}

Status Services::RequireCluster(const tf::Value& own_kubernetes) const {
  // In a pod, an omitted block must not come to mean the pod's own cluster: `{}` asks for that.
  if (!own_kubernetes.is_null() || !config_["kubernetes"].is_null() ||
      !GetEnv("KUBE_CONFIG_PATH").empty() || !GetEnv("KUBE_CONFIG_PATHS").empty()) {
    return {};
  }
  return Missing(
      "This resource needs a cluster, and the provider block has no `kubernetes`. Add "
      "kubernetes = { config_path = \"...\" } to provider \"flux\" or to the resource.");
}

Result<kube::ConnectionOptions> Services::ConnectionOptions(const tf::Value& own_kubernetes) const {
  TRY(RequireCluster(own_kubernetes));
  kube::ConnectionOptions options =
      ToConnectionOptions(own_kubernetes.is_null() ? config_["kubernetes"] : own_kubernetes);
  kube::RateLimit& limit = options.rate_limit;
  limit.qps = config_["polling"]["qps"].AsDouble(limit.qps);
  limit.burst = static_cast<int>(config_["polling"]["burst"].AsInt(limit.burst));
  return options;
}

Result<std::shared_ptr<kube::Client>> Services::Cluster(const tf::Value& own_kubernetes) {
  return WithSummary("Cannot connect to the cluster",
                     clusters_.Connect(TRY(ConnectionOptions(own_kubernetes))));
}

Result<std::shared_ptr<kube::Client>> Services::AnonymousCluster(const tf::Value& own_kubernetes) {
  return clusters_.ConnectAnonymously(TRY(ConnectionOptions(own_kubernetes)));
}

bootstrap::OpenRemote Services::RemoteOpener() {
  return [this](const git::Access& access, const git::Committer& committer) {
    return remotes_.Open(access, committer);
  };
}

Result<bootstrap::Sources> Services::Sources() {
  git::Access access;
  access.proxy_url = Secret(git()["proxy_url"].AsString());
  access.http.certificate_authority = git()["http"]["certificate_authority"].AsString();
  const std::scoped_lock lock(releases_mutex_);
  if (!releases_) {
    // A company's mirror usually has its Git server's authority, and a network one way out.
    const http::ClientOptions options{.ca_pem = access.http.certificate_authority,
                                      .proxy_url = access.proxy_url};
    releases_ = release::NewSource(
        TRY(WithSummary("Invalid Git settings", http::NewClient(options))), CacheDirectory());
  }
  return bootstrap::Sources{releases_, bootstrap::NewRemoteLoader(access, RemoteOpener())};
}

Result<bootstrap::Environment> Services::Environment(const tf::Value& own_kubernetes) {
  TRY(RequireGit());
  return EnvironmentOf(TRY(Cluster(own_kubernetes)));
}

Result<bootstrap::Environment> Services::EnvironmentWithoutCluster() {
  TRY(RequireGit());
  return EnvironmentOf(kube::NewAbsentClient());
}

Result<bootstrap::Environment> Services::EnvironmentOf(std::shared_ptr<kube::Client> cluster) {
  bootstrap::Environment environment{.polling = polling(), .open_remote = RemoteOpener()};
  environment.cluster = std::move(cluster);
  environment.git = TRY(ToGitSettings(git()));
  TRY(WithSummary("Cannot read the signing key", LoadKeyRing(git(), environment.git.committer)));
  environment.sources = TRY(Sources());
  return environment;
}

}  // namespace flux::provider
