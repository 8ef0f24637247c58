#include "internal/lifecycle/writes.h"

#include "internal/checks/cluster_obstacles.h"
#include "internal/cluster/apply.h"
#include "internal/cluster/comparison.h"
#include "internal/cluster/dry_runs.h"
#include "internal/cluster/field_owners.h"
#include "internal/cluster/installation_reader.h"
#include "internal/cluster/objects.h"
#include "internal/cluster/prune_labels.h"
#include "internal/cluster/secret_change.h"
#include "internal/forecast/forecast.h"
#include "internal/forecast/former_objects.h"
#include "internal/forecast/planned_change.h"
#include "internal/forecast/write_candidates.h"
#include "internal/kube/builtin_types.h"
#include "internal/lifecycle/deliver.h"
#include "internal/lifecycle/secrets.h"
#include "internal/source/cluster_credential.h"
#include "internal/source/repository.h"

namespace flux::lifecycle {
namespace {

Result<cluster::SecretChanges> FindSecretChanges(const Operation& operation, const Request& request,
                                                 const CheckedChange& checked,
                                                 const cluster::Installation& installation) {
  const PriorState* prior = request.prior;
  const bool may_be_foreign =
      prior == nullptr || checked.change->is_new_cluster || prior->record.secret_is_foreign ||
      prior->spec.files.sync.secret_name != request.spec.files.sync.secret_name;
  return CompareSecrets(operation, request.spec, checked.reading.repository,
                        checked.change->desired.build.source(), installation, may_be_foreign);
}

Result<std::vector<cluster::PendingObject>> FindPendingObjects(
    const Operation& operation, const forecast::PlannedChange& change,
    const cluster::Installation& installation, const forecast::Forecast& after,
    const LiveObjects& live) {
  const Node& root = change.desired.build.applier();
  const std::vector<forecast::WriteCandidate> candidates =
      forecast::ListWriteCandidates(change, installation, after, live);
  std::vector<cluster::Counterparts> pairs;
  for (const forecast::WriteCandidate& candidate : candidates) pairs.push_back(candidate.objects);
  std::vector<cluster::Comparison> compared = TRY(cluster::CompareAll(operation, pairs, root));

  const ObjectRefs variable_sources = forecast::FindVariableSources(root, after);
  std::vector<cluster::PendingObject> pending;
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (!pairs[i].live->is_null() && !candidates[i].may_have_changed && compared[i].fields.empty())
      continue;
    cluster::PendingObject object{*pairs[i].built, *pairs[i].live, std::move(compared[i].fields)};
    object.is_owned = change.owned.contains(object.ref());
    object.holds_variables = variable_sources.contains(object.ref());
    object.needs_hand_over = !cluster::FieldsToHandOver(object.built, object.live).empty();
    // The rejection of a custom kind does not count, since the same change may bring its new
    // schema.
    if (compared[i].rejection && kube::HasBuiltinType(object.ref())) {
      object.must_be_replaced = TRY(
          checks::CheckRejectedUpdate(object, root, *compared[i].rejection,
                                      TRY(cluster::DryRunAsNewObject(operation, object.built))));
    }
    pending.push_back(std::move(object));
  }
  return pending;
}

bool IsNamespaceForeign(const Request& request, const CheckedChange& checked) {
  if (request.prior != nullptr && !checked.change->is_new_cluster)
    return request.prior->record.namespace_is_foreign;
  const Node& live = checked.reading.installation.namespace_object;
  return cluster::WasCreatedByOthers(live) || (!live.is_null() && !cluster::IsPartOfFlux(live) &&
                                               checked.recognition.found.claim.owner.empty());
}

}  // namespace

Result<CheckedWrites> CheckWrites(const Operation& operation, const Request& request,
                                  const CheckedChange& checked) {
  const Spec& spec = request.spec;
  const source::Repository& repository = checked.reading.repository;
  const cluster::Installation& installation = checked.reading.installation;
  TRY(spec.delivery->CheckCanDeliver(checked.change->commit));
  cluster::PendingWrites pending =
      TRY(FindPendingWrites(operation, request, checked, installation));
  const std::string& ns = spec.namespace_name();
  std::vector<ObjectRef> patched;
  if (spec.files.has_sync())
    patched = {checked.change->desired.build.source_ref(), cluster::RootRef(ns)};
  patched.push_back(cluster::NamespaceRef(ns));
  TRY(cluster::CheckMayWrite(operation, patched, pending, checked.crds_to_migrate));
  TRY(CheckMayApplySetup(operation, checked.setup));
  // The delivery may wait or lose a race, and the checks that follow it must see the cluster anew.
  operation.cluster().StopSharingReads();

  const bool url_changes =
      installation.source["spec"]["url"] != checked.change->desired.build.source()["spec"]["url"];
  if (spec.manage_source_secret && (url_changes || pending.secrets.changes_source_secret())) {
    operation.warnings.Add(TRY(source::TryClusterCredential(operation.context, repository)));
  }
  // Probe write access only if a cluster write comes before the delivery.
  if (WritesBeforeDelivery(request, checked, pending))
    TRY(spec.delivery->CheckAccess(operation.context, repository));

  InstallationRecord record{.url = spec.files.sync.url,
                            .branch = spec.files.sync.branch,
                            .has_prune_labels = true,
                            .namespace_is_foreign = IsNamespaceForeign(request, checked)};
  record.push_host_keys =
      TRY(repository.HostKeysToRecord(operation.context, spec.manage_source_secret));
  return CheckedWrites{std::move(pending), std::move(record)};
}

Result<cluster::PendingWrites> FindPendingWrites(const Operation& operation, const Request& request,
                                                 const CheckedChange& checked,
                                                 const cluster::Installation& installation) {
  const forecast::PlannedChange& change = *checked.change;
  LiveObjects live;
  if (!installation.empty()) {
    LiveObjects known = installation.Objects();
    // These lists only save requests: what they do not bring is read by name.
    Result<LiveObjects> parts = cluster::ReadSmallParts(operation, request.spec.namespace_name());
    if (!FailedWith(parts, ErrorCode::kForbidden))
      known.merge(TRY(WithSummary(cluster::kCannotReadCluster, std::move(parts))));
    live = TRY(
        cluster::ReadLiveCounterparts(operation, change.desired.build.objects, std::move(known)));
  }
  cluster::PendingWrites pending;
  pending.secrets = TRY(FindSecretChanges(operation, request, checked, installation));
  pending.objects = TRY(
      FindPendingObjects(operation, change, installation, checked.forecast->next_sync.after, live));

  const forecast::FormerObjects& former = checked.forecast->former_objects;
  if (request.spec.is_self_managed()) {
    pending.listed = change.owned;
    pending.listed.insert(former.released.begin(), former.released.end());
    pending.listed.insert(former.dropped.begin(), former.dropped.end());
  }
  // Without the prune label, Flux would delete a dropped controller and its CRDs in any order.
  if (cluster::ReadOwnedList(installation.root).empty()) pending.unprotected = former.dropped;
  for (const auto& [source, users] : former.sources_in_use) pending.unprotected.insert(source);
  for (const auto& [ref, object] : live) {
    if (change.owned.contains(ref) && !cluster::IsProtectedFromPruning(object))
      pending.unprotected.insert(ref);
  }
  return pending;
}

Result<Outcome> ApplySecretsOnly(const Operation& operation, const Request& request,
                                 const CheckedChange& checked) {
  const forecast::PlannedChange& change = *checked.change;
  const cluster::SecretChanges secrets =
      TRY(FindSecretChanges(operation, request, checked, checked.reading.installation));
  if (secrets.changes_source_secret())
    operation.warnings.Add(
        TRY(source::TryClusterCredential(operation.context, checked.reading.repository)));
  TRY(CheckMayApplySetup(operation, checked.setup));
  TRY(ApplySetup(operation, checked.setup));
  TRY(cluster::ApplyDirectly(operation, change.desired.build.applier(), {}, {}, secrets.changes));
  TRY(FinishSetup(operation, request.spec, checked.setup));
  InstallationRecord record = request.prior->record;
  record.secret_is_foreign = secrets.keeps_found_login;
  return Outcome{change.commit.files, change.desired.digests, std::move(record),
                 change.commit.base.tip.id};
}

}  // namespace flux::lifecycle
