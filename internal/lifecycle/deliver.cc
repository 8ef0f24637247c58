#include "internal/lifecycle/deliver.h"

#include <algorithm>

#include "internal/cluster/apply.h"
#include "internal/cluster/migration.h"
#include "internal/cluster/suspending.h"
#include "internal/delivery/delivery.h"
#include "internal/delivery/kustomization_file.h"
#include "internal/forecast/desired_state.h"
#include "internal/forecast/flux_build.h"
#include "internal/forecast/move.h"
#include "internal/lifecycle/change_list.h"
#include "internal/lifecycle/forecast.h"
#include "internal/lifecycle/open_request.h"
#include "internal/lifecycle/render.h"
#include "internal/manifests/file_record.h"
#include "internal/release/version.h"
#include "internal/source/repository.h"
#include "internal/source/revision.h"

namespace flux::lifecycle {
namespace {

std::string CommitSubject(const Request& request, const forecast::DesiredState& desired) {
  const std::optional<release::Version> version = forecast::FluxVersionOf(desired.build.objects);
  const bool names_version = version && desired.followed.is_our_branch;
  return fmt::format("{} Flux {}manifests", request.prior == nullptr ? "Add" : "Update",
                     names_version ? version->ToString() + " " : "");
}

bool LabelsOverrideFirst(const Request& request, const CheckedChange& checked) {
  return !checked.reading.installation.root.is_null() &&
         !UnfinishedOverrideDigest(request, *checked.change).empty();
}

// Runs the forecast and the prune guard again, for `change`. They see the installation as it was
// read, before the provider suspended it.
Result<CheckedChange> CheckAgain(const Operation& operation, const Request& request,
                                 CheckedChange checked, SharedChange change) {
  checked.change = std::move(change);
  checked.forecast = TRY(ForecastChange(operation, request, checked.reading, *checked.change));
  TRY(CheckEffectOnSync(operation, request, checked.reading.installation, *checked.change,
                        *checked.forecast));
  return checked;
}

// Gives the commit to put on top of `base`. If someone else has moved the branch, `checked` is
// first worked out again. `installation` is the cluster as it is now.
Result<delivery::Commit> CommitOn(const Operation& operation, const Request& request,
                                  const source::Branch& base,
                                  const cluster::Installation& installation,
                                  CheckedChange& checked) {
  if (base.tip.id != checked.change->commit.base.tip.id) {
    SharedChange change =
        TRY(Render(operation, request, {checked.reading.repository, base, installation},
                   checked.change->is_new_cluster));
    TRY(CheckCommit(operation, request, *change));
    checked = TRY(CheckAgain(operation, request, checked, std::move(change)));
  }
  std::vector<std::string> description = TRY(ListChanges(operation, request, *checked.change));
  return delivery::Commit{checked.change->commit.own_changes,
                          CommitSubject(request, checked.change->desired), std::move(description)};
}

delivery::Destination DestinationFor(const Operation& operation, const Request& request,
                                     const Reading& reading) {
  return DestinationOf(operation, request.spec, request.prior, reading.repository,
                       reading.installation.cluster_id);
}

Status LabelOverride(const Operation& operation, const Request& request,
                     const CheckedChange& checked) {
  return cluster::SetNamespaceLabel(operation, request.spec.namespace_name(),
                                    cluster::kUnfinishedOverrideLabel,
                                    UnfinishedOverrideDigest(request, *checked.change));
}

Result<DeliveredChange> DeliverCommit(const Operation& operation, const Request& request,
                                      CheckedChange checked, ClusterWork work) {
  const Reading reading = checked.reading;
  const forecast::ObjectDigests first_digests = checked.change->desired.digests;
  bool has_changed = false;
  const auto commit_for = [&](const source::Branch& base) {
    Result<delivery::Commit> commit =
        CommitOn(operation, request, base, work.installation, checked);
    has_changed |= checked.change->desired.digests != first_digests;
    return commit;
  };
  source::Revision delivered = checked.change->commit.base.tip;
  if (!checked.change->commit.has_nothing_to_deliver()) {
    delivered =
        TRY(request.spec.delivery->Deliver(DestinationFor(operation, request, reading), commit_for))
            .revision;
  }
  std::shared_ptr<const source::RootSource> root_source =
      checked.change->root_source->AfterDelivery(delivered);
  return DeliveredChange{std::move(checked), delivered.id, std::move(root_source), std::move(work),
                         has_changed};
}

Result<DeliveredChange> SuspendAndDeliverCommit(const Operation& operation, const Request& request,
                                                const CheckedChange& checked, ClusterWork work) {
  TRY(cluster::ProtectLiveObjects(operation, work.installation.root, work.pending));
  work.is_protected = true;
  work.installation =
      TRY(SuspendRootFor(operation, std::move(work.installation), checked.change->former.move));
  // The reconcile that the suspension waited for may have deployed more.
  CheckedChange rechecked = TRY(CheckAgain(operation, request, checked, checked.change));
  return DeliverCommit(operation, request, std::move(rechecked), std::move(work));
}

}  // namespace

bool WritesBeforeDelivery(const Request& request, const CheckedChange& checked,
                          const cluster::PendingWrites& pending) {
  if (!checked.crds_to_migrate.empty() || LabelsOverrideFirst(request, checked)) return true;
  return !checked.change->commit.changes.empty() &&
         (forecast::NeedsSuspension(checked.reading.installation, *checked.change) ||
          std::ranges::any_of(pending.objects, &cluster::PendingObject::needs_hand_over));
}

Result<bool> Migrate(const Operation& operation, const CheckedChange& checked) {
  for (const Node& crd : checked.crds_to_migrate)
    TRY(WithSummary("Cannot migrate Flux's stored objects",
                    cluster::MigrateStoredObjects(operation, crd)));
  return !checked.crds_to_migrate.empty();
}

Result<DeliveredChange> Deliver(const Operation& operation, const Request& request,
                                const CheckedChange& checked, cluster::PendingWrites pending,
                                std::string_view written_so_far) {
  const std::string& ns = request.spec.namespace_name();
  const cluster::Installation& installation = checked.reading.installation;
  const bool is_move = forecast::MovesFlux(installation, *checked.change);
  const bool suspends = forecast::NeedsSuspension(installation, *checked.change);
  const bool labels = LabelsOverrideFirst(request, checked);

  if (labels) TRY(LabelOverride(operation, request, checked));
  TRY(cluster::HandOverFields(operation, pending.objects));
  ClusterWork work{installation, std::move(pending), is_move};
  Result<DeliveredChange> delivered =
      suspends ? SuspendAndDeliverCommit(operation, request, checked, std::move(work))
               : DeliverCommit(operation, request, checked, std::move(work));
  if (delivered) return delivered;

  // A move stays suspended if its commit may have landed, or if an earlier run began it.
  const bool can_undo =
      delivery::WasRefused(delivered.error()) && !cluster::IsSuspendedByProvider(installation.root);
  if (suspends && ((is_move && !can_undo) || !cluster::ResumeRoot(operation.ForCleanUp(), ns)))
    return AppendNote(kStillSuspended, std::move(delivered));
  if (!can_undo) return delivered;
  if (labels)
    TRY(cluster::SetNamespaceLabel(operation, ns, cluster::kUnfinishedOverrideLabel,
                                   installation.NamespaceLabel(cluster::kUnfinishedOverrideLabel)));
  return AppendNote(written_so_far, std::move(delivered));
}

Result<delivery::Delivered> DeliverForMerge(const Operation& operation, const Request& request,
                                            const CheckedChange& checked,
                                            const cluster::PendingWrites& pending) {
  const cluster::Installation& installation = checked.reading.installation;
  if (LabelsOverrideFirst(request, checked)) TRY(LabelOverride(operation, request, checked));
  TRY(PrepareForMerge(operation, request, checked, pending));
  CheckedChange current = checked;
  return request.spec.delivery->Deliver(
      DestinationFor(operation, request, checked.reading), [&](const source::Branch& base) {
        return CommitOn(operation, request, base, installation, current);
      });
}

Status LabelOverrideOfNewInstall(const Operation& operation, const Request& request,
                                 const CheckedChange& checked) {
  if (UnfinishedOverrideDigest(request, *checked.change).empty() ||
      LabelsOverrideFirst(request, checked))
    return {};
  return LabelOverride(operation, request, checked);
}

Result<cluster::Installation> SuspendRootFor(const Operation& operation,
                                             cluster::Installation installation,
                                             const cluster::PathMove& move) {
  installation.root = TRY(
      WithSummary("Cannot suspend Flux for the change",
                  cluster::Suspend(operation, installation.root, installation.IsRunning(), move)));
  return installation;
}

std::string UnfinishedOverrideDigest(const Request& request,
                                     const forecast::PlannedChange& change) {
  const std::string text =
      delivery::ChangingOverride(change.commit, request.spec.files, request.prior_files_spec());
  return text.empty() ? "" : manifests::ShortFileDigest(text);
}

}  // namespace flux::lifecycle
