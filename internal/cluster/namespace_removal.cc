#include "internal/cluster/namespace_removal.h"

#include <array>

#include "internal/base/background.h"
#include "internal/base/log.h"
#include "internal/base/strings.h"
#include "internal/cluster/contents.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/stuck_deletions.h"

namespace flux::cluster {
namespace {

constexpr size_t kMostNamed = 20;

void WarnOfKeptNamespace(const Connection& cluster, const std::string& ns, const std::string& why) {
  cluster.warnings.Add("The namespace is kept",
                       fmt::format("Namespace {} is not deleted, because {}", ns, why));
}

}  // namespace

Result<bool> NamespaceMayGo(const Connection& cluster, const OwnFlux& flux, bool was_there_before) {
  const std::string& ns = flux.namespace_name;
  const auto keep = [&](const std::string& why) {
    WarnOfKeptNamespace(cluster, ns, why);
    return false;
  };
  // Objects of Flux's kinds do not count, since they are deleted with their CRDs in any case.
  const auto sample = [&](const Context& context) {
    const auto is_own = [&](const Node& object) {
      return flux.HasPart(object) || flux.owned.contains(ObjectRef::Of(object));
    };
    return SampleForeignContents(cluster.Under(context), ns, is_own, kMostNamed + 1);
  };
  Background<std::vector<Node>> others(cluster.context, sample);
  const Node live = TRY(GetOrNull(cluster, NamespaceRef(ns)));
  if (live.is_null() || IsTerminating(live)) return true;
  Result<std::vector<Node>> contents = others.Await();
  // Nothing comes back for a namespace that is kept, so a passing fault must not be the reason.
  if (!contents && !FailedWith(contents, ErrorCode::kForbidden)) {
    cluster.client.StopSharingReads();
    contents = sample(cluster.context);
  }
  if (FailedWith(contents, ErrorCode::kUnauthenticated)) return std::unexpected(contents.error());
  if (!contents) {
    TRY(cluster.context.Check());
    TRY(GetOrNull(cluster, NamespaceRef(ns)));  // fails if the whole cluster does
    return keep("what it holds cannot be seen: " + contents.error().message);
  }
  std::vector<std::string> foreign;
  for (const Node& object : *contents) foreign.push_back(ObjectRef::Of(object).ToString());
  if (foreign.size() > kMostNamed) {
    foreign.resize(kMostNamed);
    foreign.back() = "and more";
  }
  if (!foreign.empty()) return keep("it holds what others put there:" + Bullets(foreign));
  // The live Namespace is asked too, since Terraform withholds a tainted resource's private state.
  if (was_there_before || WasCreatedByOthers(live)) {
    return keep("it was there before Flux.");
  }
  return true;
}

Result<bool> RemoveNamespace(const Connection& cluster, const std::string& namespace_name,
                             bool has_stranded_pods, bool is_replaced) {
  const std::string& ns = namespace_name;
  std::string obstacle = has_stranded_pods ? "a controller's pod has not stopped" : "";
  if (is_replaced && obstacle.empty()) {
    if (const std::string api = FindUnavailableApi(cluster); !api.empty())
      obstacle = fmt::format("APIService {} is down", api);
  }
  if (is_replaced && !obstacle.empty()) {
    WarnOfKeptNamespace(cluster, ns,
                        obstacle + ". It would stay terminating, and block the replacement.");
    return false;
  }

  Log(LogLevel::kInfo, "deleting namespace {}", ns);
  const ObjectRef ref = NamespaceRef(ns);
  if (obstacle.empty()) {
    WarnOfStuckDeletions(cluster, TRY(DeleteAndWait(cluster, std::array{ref})));
  } else {
    TRY(DeleteIfPresent(cluster, ref));
    WarnOfStuckDeletions(cluster, {{ref, obstacle}});
  }
  return true;
}

}  // namespace flux::cluster
