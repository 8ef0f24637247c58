#include "internal/cluster/dry_runs.h"

#include "internal/base/parallel.h"
#include "internal/base/strings.h"
#include "internal/cluster/secret_change.h"
#include "internal/kube/lenient_apply.h"
#include "internal/kube/permissions.h"
#include "internal/kube/resource.h"

namespace flux::cluster {
namespace {

// Returns the fields that Kubernetes does not know.
Result<std::vector<std::string>> CheckIsValid(const Connection& cluster, Node object) {
  const ObjectRef ref = ObjectRef::Of(object);
  kube::Rejection rejection;
  const auto try_apply = [&] {
    return kube::ApplyKnownFields(cluster.context, cluster.client, object,
                                  {.manager = kFieldManager,
                                   .dry_run = true,
                                   .metadata_only = true,
                                   .rejection = &rejection});
  };
  Result<kube::Applied> tried = try_apply();
  if (FailedWith(tried, ErrorCode::kNotFound) && !ref.ns.empty()) {
    object.Ensure({"metadata", "namespace"}) = "default";
    tried = While(fmt::format("Namespace {} does not exist yet, so {} was tried in another", ref.ns,
                              ref.ToString()),
                  try_apply());
  }
  TRY(cluster.context.Check());
  if (tried) return std::move(tried->unknown_fields);
  if (tried.error().code != ErrorCode::kInvalid || rejection.by_admission) return {};
  return Refuse("The cluster cannot take an object", tried.error().message);
}

}  // namespace

Result<std::vector<Comparison>> CompareAll(const Connection& cluster,
                                           std::span<const Counterparts> objects,
                                           const Node& root) {
  std::vector<Comparison> found(objects.size());
  TRY(ParallelFor(objects.size(), kParallelRequests, [&](size_t i) -> Status {
    const Counterparts& pair = objects[i];
    if (!pair.live->is_null())
      found[i] = TRY(Compare(cluster, *pair.built, *pair.live, root,
                             pair.needs_dry_run ? DryRun::kAlways : DryRun::kIfItLooksDifferent));
    return {};
  }));
  for (size_t i = 0; i < objects.size(); ++i)
    WarnOfUnknownFields(cluster, ObjectRef::Of(*objects[i].built), found[i].unknown_fields);
  return found;
}

void WarnOfUnknownFields(const Connection& cluster, const ObjectRef& ref,
                         const std::vector<std::string>& fields) {
  if (fields.empty()) return;
  cluster.warnings.Add(
      "A field is not known to Kubernetes",
      fmt::format("{} is applied without these fields, as Flux applies it:{}\n\nCheck their "
                  "spelling and their indentation in the patch or the file.",
                  ref.ToString(), Bullets(fields)));
}

Result<std::optional<Error>> DryRunAsNewObject(const Connection& cluster, Node built) {
  built.Ensure({"metadata", "name"}) = "flux-dry-run";
  const Result<kube::Applied> tried = kube::ApplyKnownFields(
      cluster.context, cluster.client, std::move(built),
      {.manager = kKustomizeController, .dry_run = true, .metadata_only = true});
  TRY(cluster.context.Check());
  return tried ? std::nullopt : std::optional(tried.error());
}

Status CheckAreValid(const Connection& cluster, std::span<const Node> objects) {
  std::vector<std::vector<std::string>> unknown_fields(objects.size());
  TRY(ParallelFor(objects.size(), kParallelRequests, [&](size_t i) -> Status {
    unknown_fields[i] = TRY(CheckIsValid(cluster, objects[i]));
    return {};
  }));
  for (size_t i = 0; i < objects.size(); ++i)
    WarnOfUnknownFields(cluster, ObjectRef::Of(objects[i]), unknown_fields[i]);
  return {};
}

Status CheckMayWrite(const Connection& cluster, std::span<const ObjectRef> patched,
                     const PendingWrites& writes, std::span<const Node> crds_to_migrate) {
  std::vector<Node> objects;
  for (const PendingObject& pending : writes.objects) objects.push_back(pending.built);
  for (const SecretChange& secret : writes.secrets.changes) objects.push_back(secret.desired);
  for (const Node& object : objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    const Result<kube::Resource> resource =
        cluster.client.Resolve(cluster.context, ref.api_version, ref.kind);
    if (FailedWith(resource, ErrorCode::kNotFound) ||
        (resource && resource->namespaced && ref.ns.empty())) {
      return Refuse(
          "The cluster cannot take an object",
          fmt::format("{}: {}.", ref.ToString(),
                      resource ? "it has no metadata.namespace" : resource.error().message));
    }
  }

  std::vector<kube::Action> actions;
  for (const ObjectRef& ref : patched) actions.push_back({"patch", ref});
  for (const Node& crd : crds_to_migrate) {
    const ObjectRef kind{crd["spec"]["group"].AsString(), crd["spec"]["names"]["kind"].AsString()};
    actions.insert(actions.end(), {{"list", kind}, {"patch", kind}});
  }
  return WithSummary("The Kubernetes user may not install Flux",
                     kube::CheckPermissions(cluster.context, cluster.client, objects, actions));
}

}  // namespace flux::cluster
