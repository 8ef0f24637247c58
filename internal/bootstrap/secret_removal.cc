#include "internal/bootstrap/secret_removal.h"

#include <algorithm>
#include <array>

#include "internal/bootstrap/secrets.h"

namespace flux::bootstrap {
namespace {

// State does not show a write-only login, nor a former name. The flux program has the same field
// manager, but does not write Secrets by server-side apply.
bool WeWroteRegistryLogin(const Node& secret) {
  return std::ranges::any_of(secret["metadata"]["managedFields"].items(), [](const Node& entry) {
    return entry["manager"].AsString() == cluster::kFieldManager &&
           entry["operation"].AsString() == "Apply" &&
           entry["fieldsV1"]["f:data"].Find("f:.dockerconfigjson") != nullptr;
  });
}

// Null if the Secret is missing, or if the user may not read it.
Result<Node> ReadMetadata(const Task& task, const ObjectRef& secret) {
  Result<Node> live = cluster::GetOrNull(task, secret, /*metadata_only=*/true);
  return FailedWith(live, ErrorCode::kForbidden) ? Node() : std::move(live);
}

// The metadata of the namespace's Secrets. A user who may not list them gets those in the spec.
Result<std::vector<Node>> ListSecrets(const Task& task, const Spec& spec) {
  const std::string& ns = spec.namespace_name();
  Result<std::vector<Node>> all =
      cluster::ListKinds(task, std::array{cluster::Kind{"v1", "Secret"}}, ns);
  if (!FailedWith(all, ErrorCode::kForbidden)) return all;
  std::vector<Node> named;
  for (const std::string& name :
       {spec.files.sync.secret_name, spec.files.components.options.image_pull_secret}) {
    if (!name.empty()) named.push_back(TRY(ReadMetadata(task, cluster::SecretRef(ns, name))));
  }
  return named;
}

bool PullsWith(const Node& object, const std::string& name) {
  const Node& holder =
      object["kind"].AsString() == "ServiceAccount" ? object : object["spec"]["template"]["spec"];
  return std::ranges::any_of(holder["imagePullSecrets"].items(),
                             [&](const Node& entry) { return entry["name"].AsString() == name; });
}

Result<bool> IsUsedBySource(const Task& task, const ObjectRef& secret) {
  constexpr std::array<cluster::Kind, 3> kKinds{{{"image.toolkit.fluxcd.io", "ImageRepository"},
                                                 {"source.toolkit.fluxcd.io", "HelmRepository"},
                                                 {"source.toolkit.fluxcd.io", "OCIRepository"}}};
  for (const cluster::Kind& kind : kKinds) {
    for (const Node& source : TRY(cluster::ListOrEmpty(
             task, {.api_version = kind.api_version, .kind = kind.name, .ns = secret.ns}))) {
      if (source["spec"]["secretRef"]["name"].AsString() == secret.name) return true;
    }
  }
  return false;
}

}  // namespace

Result<std::vector<ObjectRef>> FindOwnSecrets(const Task& task, const Record& record,
                                              const ObjectRefs& owned) {
  Spec spec = record.spec;
  if (TRY(SecretIsForeign(task, record))) spec.manage_source_secret = false;
  const std::vector<ObjectRef> managed = ManagedSecrets(spec);
  ObjectRefs secrets(managed.begin(), managed.end());
  for (const Node& live : TRY(ListSecrets(task, spec))) {
    const ObjectRef ref = ObjectRef::Of(live);
    if (IsAppliedByFlux(live)) {
      secrets.erase(ref);
    } else if (WeWroteRegistryLogin(live) && !owned.contains(ref)) {
      secrets.insert(ref);
    }
  }
  return std::vector(secrets.begin(), secrets.end());
}

Status RemoveFormerPullSecret(const Task& task, const Spec& former, const Spec& spec,
                              const FluxBuild& build) {
  const std::string& name = former.files.components.options.image_pull_secret;
  if (name.empty() || name == spec.files.components.options.image_pull_secret) return {};
  const ObjectRef ref = cluster::SecretRef(spec.namespace_name(), name);
  const Node live = TRY(ReadMetadata(task, ref));
  const auto needs_it = [&](const Node& object) {
    return ObjectRef::Of(object) == ref || PullsWith(object, name);
  };
  if ((!former.manage_pull_secret && !WeWroteRegistryLogin(live)) || IsAppliedByFlux(live) ||
      std::ranges::any_of(build.objects, needs_it) || TRY(IsUsedBySource(task, ref))) {
    return {};
  }
  return cluster::DeleteIfPresent(task, ref);
}

}  // namespace flux::bootstrap
