#include "internal/cluster/secret_removal.h"

#include <algorithm>
#include <array>

#include "internal/cluster/field_owners.h"
#include "internal/cluster/secret_change.h"
#include "internal/cluster/supplied.h"

namespace flux::cluster {
namespace {

// The state shows neither a write-only login nor a Secret's former name, so managed fields decide.
// The flux program has the same field manager, but does not write Secrets by server-side apply.
bool HasProvidersRegistryLogin(const Node& secret) {
  return ApplyEntryOf(secret, kFieldManager)["fieldsV1"]["f:data"].Find("f:.dockerconfigjson") !=
         nullptr;
}

// Null if the Secret is missing, or if the user may not read it.
Result<Node> ReadMetadata(const Connection& cluster, const ObjectRef& secret) {
  Result<Node> live = GetOrNull(cluster, secret, /*metadata_only=*/true);
  return FailedWith(live, ErrorCode::kForbidden) ? Node() : std::move(live);
}

// Returns the `managed` Secrets that exist, and all that the provider may have written.
Result<LiveObjects> ListSecretMetadata(const Connection& cluster, const std::string& ns,
                                       const ObjectRefs& managed,
                                       const std::vector<std::string>& configured) {
  const ObjectRef kind = SecretRef(ns, "");
  std::vector queries{MetadataQuery(kind, kSuppliedToLabel),
                      MetadataQuery(kind, "", "type=kubernetes.io/dockerconfigjson")};
  // A role may allow listing Secrets, and getting none.
  for (const std::string& name : configured) {
    if (managed.contains(SecretRef(ns, name)))
      queries.push_back(MetadataQuery(kind, "", "metadata.name=" + name));
  }
  Result<LiveObjects> listed = ListAll(cluster, queries);
  if (!FailedWith(listed, ErrorCode::kForbidden)) return listed;
  LiveObjects named;
  for (const std::string& name : configured) {
    if (!name.empty()) named[SecretRef(ns, name)] = TRY(ReadMetadata(cluster, SecretRef(ns, name)));
  }
  return named;
}

bool PullsWith(const Node& object, const std::string& name) {
  const Node& holder =
      object["kind"].AsString() == "ServiceAccount" ? object : object["spec"]["template"]["spec"];
  return std::ranges::any_of(holder["imagePullSecrets"].items(),
                             [&](const Node& entry) { return entry["name"].AsString() == name; });
}

Result<bool> IsUsedByAny(const Connection& cluster, std::span<const Kind> kinds,
                         const ObjectRef& secret) {
  for (const Kind& kind : kinds) {
    for (const Node& source : TRY(ListOrEmpty(
             cluster, {.api_version = kind.api_version, .kind = kind.name, .ns = secret.ns}))) {
      if (source["spec"]["secretRef"]["name"].AsString() == secret.name) return true;
    }
  }
  return false;
}

}  // namespace

Result<std::vector<ObjectRef>> FindOwnSecrets(const Connection& cluster,
                                              const std::string& namespace_name, ObjectRefs managed,
                                              const std::vector<std::string>& configured,
                                              const ObjectRefs& owned) {
  for (const auto& [ref, live] :
       TRY(ListSecretMetadata(cluster, namespace_name, managed, configured))) {
    if (IsAppliedByFlux(live)) {
      managed.erase(ref);
    } else if (IsSuppliedTo(live, namespace_name) ||
               (HasProvidersRegistryLogin(live) && !owned.contains(ref))) {
      managed.insert(ref);
    }
  }
  return std::vector(managed.begin(), managed.end());
}

Status RemoveFormerSourceSecret(const Connection& cluster, const ObjectRef& secret) {
  constexpr std::array kKinds{Kind{"source.toolkit.fluxcd.io/v1", "GitRepository"}};
  return TRY(IsUsedByAny(cluster, kKinds, secret)) ? Status() : DeleteIfPresent(cluster, secret);
}

Status RemoveFormerPullSecret(const Connection& cluster, const ObjectRef& secret, bool was_managed,
                              std::span<const Node> built) {
  constexpr std::array kKinds{Kind{"image.toolkit.fluxcd.io", "ImageRepository"},
                              Kind{"source.toolkit.fluxcd.io", "HelmRepository"},
                              Kind{"source.toolkit.fluxcd.io", "OCIRepository"}};
  const Node live = TRY(ReadMetadata(cluster, secret));
  const auto needs_it = [&](const Node& object) {
    return ObjectRef::Of(object) == secret || PullsWith(object, secret.name);
  };
  if ((!was_managed && !HasProvidersRegistryLogin(live)) || IsAppliedByFlux(live) ||
      std::ranges::any_of(built, needs_it) || TRY(IsUsedByAny(cluster, kKinds, secret))) {
    return {};
  }
  return DeleteIfPresent(cluster, secret);
}

}  // namespace flux::cluster
