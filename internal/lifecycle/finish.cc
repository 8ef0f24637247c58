#include "internal/lifecycle/finish.h"

#include <tuple>

#include "internal/cluster/access.h"
#include "internal/cluster/apply.h"
#include "internal/cluster/controller_removal.h"
#include "internal/cluster/deletion.h"
#include "internal/cluster/installation.h"
#include "internal/cluster/pending_writes.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/prune_protection.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/former_objects.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/check.h"
#include "internal/lifecycle/ownership.h"
#include "internal/lifecycle/secrets.h"
#include "internal/manifests/file_record.h"

namespace flux::lifecycle {
namespace {

// The objects that only Flux can apply, such as encrypted ones, exist only once it has synced.
Status ProtectWhatFluxApplied(const Operation& operation, const forecast::PlannedChange& change) {
  const forecast::FluxBuild& build = change.desired.build;
  std::vector<ObjectRef> refs;
  for (const Node& object : build.objects) {
    const ObjectRef ref = ObjectRef::Of(object);
    if (change.owned.contains(ref) && !cluster::MayApplyDirectly(object, Node(), build.applier()))
      refs.push_back(ref);
  }
  ObjectRefs unprotected;
  for (const auto& [ref, live] :
       TRY(cluster::ReadLive(operation, refs, cluster::Detail::kMetadata))) {
    if (!cluster::IsProtectedFromPruning(live)) unprotected.insert(ref);
  }
  return cluster::ProtectFromPruning(operation, unprotected);
}

// cluster/controller_removal.h says why the controllers go first and the CRDs last.
Status DeleteDroppedObjects(const Operation& operation, const std::string& namespace_name,
                            const ObjectRefs& parts) {
  if (parts.empty()) return {};
  const std::vector<ObjectRef> refs(parts.begin(), parts.end());
  const LiveObjects live = TRY(cluster::ReadLive(operation, refs, cluster::Detail::kMetadata));

  std::vector<std::string> controllers;
  std::vector<Node> crds;
  std::vector<ObjectRef> others;
  for (const ObjectRef& ref : refs) {
    const bool exists = live.contains(ref);
    if (exists && cluster::IsKeptByUser(live.at(ref))) continue;
    if (ref.kind == "Deployment" && ref.ns == namespace_name) {
      controllers.push_back(ref.name);  // its pod may still run even if it is gone
    } else if (exists && ref.kind == cluster::kCrdKind) {
      Node crd = TRY(cluster::GetOrNull(operation, ref));
      if (!crd.is_null()) crds.push_back(std::move(crd));
    } else if (exists) {
      others.push_back(ref);
    }
  }
  std::vector<Node> stranded;
  if (!controllers.empty())
    stranded = TRY(cluster::StopControllers(operation, namespace_name, controllers));
  TRY(cluster::DeleteAll(operation, others));
  cluster::WarnOfStrandedPods(operation, stranded);
  return cluster::RemoveCrds(operation, crds, !stranded.empty());
}

Status RemoveFormerObjects(const Operation& operation, const Request& request,
                           const CheckedChange& checked,
                           const cluster::Installation& installation) {
  const std::string& ns = request.spec.namespace_name();
  const forecast::PlannedChange& change = *checked.change;
  const forecast::FormerObjects& former = checked.forecast->former_objects;
  TRY(DeleteDroppedObjects(operation, ns, former.dropped));
  TRY(cluster::RemovePruneProtection(operation, former.released));
  if (request.spec.is_self_managed() && (!former.dropped.empty() || !former.released.empty()))
    TRY(cluster::WriteOwnedList(operation, ns, change.owned));
  if (request.prior != nullptr && !change.is_new_cluster)
    TRY(RemoveFormerSecrets(operation, *request.prior, request.spec, change.desired.build));
  if (UnfinishedOverrideDigest(request, change).empty() &&
      installation.NamespaceLabel(cluster::kUnfinishedOverrideLabel).empty())
    return {};
  return cluster::SetNamespaceLabel(operation, ns, cluster::kUnfinishedOverrideLabel, "");
}

std::string_view DescribeWhatRemains(const Request& request,
                                     const forecast::PlannedCommit& commit) {
  if (!request.spec.is_self_managed()) {
    return request.prior == nullptr
               ? "What was applied stays in the cluster, but none of it is in the state. Remove "
                 "the cause, and apply again. To remove Flux instead, apply with wait_for = "
                 "\"none\" and no prerequisites, and then destroy."
               : "The cluster may have part of the change, and the state has none of it. Apply "
                 "again to finish it, or change the attributes back and apply. If this apply had a "
                 "moved block, the state already has the flux_install, so keep that resource.";
  }
  if (request.prior == nullptr) {
    return "Flux's files are in Git, and what was applied of Flux stays in the cluster, but none "
           "of it is in the state. Apply again to finish. To remove it instead, apply with "
           "wait_for = \"none\", and then destroy.";
  }
  if (manifests::AreAsRecorded(commit.files, request.prior->file_record()).value_or(false))
    return "The state is as it was. Remove the cause, and apply again.";
  return "Git holds the change, and the state does not. Apply again to finish it, or revert it and "
         "apply.";
}

}  // namespace

Status RemoveLeftovers(const Operation& operation, const Request& request,
                       const DeliveredChange& delivered, const AppliedChange& applied) {
  if (!applied.installation.NamespaceLabel(cluster::kFailedUpdateLabel).empty())
    TRY(cluster::SetNamespaceLabel(operation, request.spec.namespace_name(),
                                   cluster::kFailedUpdateLabel, ""));
  TRY(FinishSetup(operation, request.spec, delivered.checked.setup));
  // Flux would put back what is deleted now. A refresh finds the leftovers once Flux has caught up.
  if (applied.is_deferred) return {};
  TRY(ProtectWhatFluxApplied(operation, *delivered.checked.change));
  return WithSummary(
      "Cannot remove what Flux no longer needs",
      RemoveFormerObjects(operation, request, delivered.checked, applied.installation));
}

Outcome OutcomeOf(InstallationRecord record, const DeliveredChange& delivered,
                  const checks::Identity& identity, const AppliedChange& applied) {
  record.identity = identity;
  record.secret_is_foreign = applied.keeps_found_login;
  const forecast::PlannedChange& change = *delivered.checked.change;
  return {change.commit.files, change.desired.digests, std::move(record), delivered.commit};
}

Error RecordFailure(const Operation& operation, const Request& request,
                    const DeliveredChange& delivered, const checks::Identity& identity,
                    Error error) {
  const forecast::PlannedCommit& commit = delivered.checked.change->commit;
  if (request.prior == nullptr) {
    GiveClaimBack(operation, delivered.checked.recognition, identity);
  } else if (const Result<std::string> digest =
                 manifests::DigestFluxFiles(*commit.after.files, request.spec.files);
             digest && request.spec.is_self_managed()) {
    // If this write fails, a revert merely waits until Flux is no longer paused.
    std::ignore = cluster::SetNamespaceLabel(operation.ForCleanUp(), request.spec.namespace_name(),
                                             cluster::kFailedUpdateLabel, *digest);
  }
  return AppendNote(DescribeWhatRemains(request, commit), Status(std::unexpected(std::move(error))))
      .error();
}

}  // namespace flux::lifecycle
