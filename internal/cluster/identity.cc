#include "internal/cluster/identity.h"

#include "internal/base/retry.h"

namespace flux::cluster {
namespace {

Status WriteClaim(const Connection& cluster, const ObjectRef& ref, const Node& live,
                  const Claim& claim) {
  Node object = StubOf(ref);
  Node& labels = object.Ensure({"metadata", "labels"}) = claim.Labels();
  if (live.is_null()) {
    std::erase_if(labels.members(),
                  [](const Node::Member& label) { return label.value.is_null(); });
    TRY(cluster.client.Create(cluster.context, object));
    return {};
  }
  object.Ensure({"metadata", "resourceVersion"}) = live["metadata"]["resourceVersion"];
  TRY(cluster.client.Patch(cluster.context, ref, object,
                           {.manager = kFieldManager, .metadata_only = true}));
  return {};
}

}  // namespace

Result<std::string> ReadClusterId(const Connection& cluster) {
  const Result<Node> system =
      GetOrNull(cluster, NamespaceRef("kube-system"), /*metadata_only=*/true);
  if (FailedWith(system, ErrorCode::kForbidden)) return "";
  return TRY(system)["metadata"]["uid"].AsString();
}

Status SwapClaim(const Connection& cluster, const std::string& namespace_name, Node live_namespace,
                 const Claim& seen, const Claim& wanted) {
  const ObjectRef ref = NamespaceRef(namespace_name);
  // Any other write to the Namespace causes a conflict, and a reply may be lost. In both cases,
  // read the claim again and retry.
  const auto is_retryable = [](const Error& error) {
    return IsConflict(error) || error.code == ErrorCode::kUnavailable ||
           error.code == ErrorCode::kNotFound;
  };
  bool is_stale = false;
  const bool swapped =
      TRY(Retry(cluster.context, {.retryable = is_retryable}, [&]() -> Result<bool> {
        if (std::exchange(is_stale, true)) live_namespace = TRY(GetOrNull(cluster, ref));
        const Claim current = Claim::Of(live_namespace);
        if (current == wanted) return true;
        if (current != seen) return false;
        TRY(WriteClaim(cluster, ref, live_namespace, wanted));
        return true;
      }));
  if (swapped) return {};
  return Fail(ErrorCode::kConflict, "another run has just claimed the Flux in namespace {}",
              namespace_name);
}

Status ReplaceOwnClaim(const Connection& cluster, const std::string& namespace_name,
                       const std::string& owner, const Claim& wanted) {
  Node live = TRY(GetOrNull(cluster, NamespaceRef(namespace_name), /*metadata_only=*/true));
  const Claim current = Claim::Of(live);
  if (current.owner != owner) return {};
  return SwapClaim(cluster, namespace_name, std::move(live), current, wanted);
}

}  // namespace flux::cluster
