// The deliver stage: getting a checked change into Git, after the writes to the cluster that must
// come first.
#pragma once

#include <memory>
#include <string>

#include "internal/cluster/installation.h"
#include "internal/cluster/pending_writes.h"
#include "internal/cluster/suspension.h"
#include "internal/delivery/delivery.h"
#include "internal/forecast/planned_change.h"
#include "internal/lifecycle/check.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/source/root_source.h"

namespace flux::lifecycle {

// What an apply has written when it fails, for the end of its error.
inline constexpr std::string_view kNothingChanged = "Nothing was changed.";
inline constexpr std::string_view kOnlyMigrated =
    "Flux's stored objects were migrated to their newest API versions, which the running Flux also "
    "reads. Nothing else was changed.";
inline constexpr std::string_view kFilesDelivered =
    "Flux's files were pushed, and are still in Git.";
inline constexpr std::string_view kStillSuspended =
    "Flux's root Kustomization stays suspended until the move is finished. Apply again to finish "
    "it, or revert the change and apply.";

// What the apply stage starts from.
struct ClusterWork {
  cluster::Installation installation;  // after any suspension by the provider
  cluster::PendingWrites pending;      // with its fields handed over
  bool is_move = false;
  bool is_protected = false;  // cluster::ProtectLiveObjects() has been called for `pending`
};

struct DeliveredChange {
  // The change that landed. It was worked out again if someone else pushed first.
  CheckedChange checked;
  std::string commit;
  std::shared_ptr<const source::RootSource> root_source;  // as it is with that commit
  ClusterWork work;
  // Someone else's commit changed the desired objects, so `work` must be found again.
  bool is_work_outdated = false;
};

// Whether Deliver(), or the migration before it, writes to the cluster before the commit lands.
bool WritesBeforeDelivery(const Request& request, const CheckedChange& checked,
                          const cluster::PendingWrites& pending);

// Migrates the stored objects that the new release could not read. Returns whether there were any.
Result<bool> Migrate(const Operation& operation, const CheckedChange& checked);

// Flux may fetch the commit at any moment, so the hand-over of fields and any suspension come
// first. If the commit is refused, those are undone, and the error ends with `written_so_far`.
Result<DeliveredChange> Deliver(const Operation& operation, const Request& request,
                                const CheckedChange& checked, cluster::PendingWrites pending,
                                std::string_view written_so_far);

// For a delivery that needs a merge, in place of Deliver(). It returns once the commit has been
// merged, and the pipeline must then start again. PrepareForMerge() comes first.
Result<delivery::Delivered> DeliverForMerge(const Operation& operation, const Request& request,
                                            const CheckedChange& checked,
                                            const cluster::PendingWrites& pending);

// Deliver() sets cluster::kUnfinishedOverrideLabel only on an existing Flux. This sets it for a new
// install, once the claim has created the Namespace.
Status LabelOverrideOfNewInstall(const Operation& operation, const Request& request,
                                 const CheckedChange& checked);

// Returns `installation` with its root Kustomization suspended.
Result<cluster::Installation> SuspendRootFor(const Operation& operation,
                                             cluster::Installation installation,
                                             const cluster::PathMove& move);

// The value that cluster::kUnfinishedOverrideLabel has during this change, or "" if the change
// needs no such label.
std::string UnfinishedOverrideDigest(const Request& request, const forecast::PlannedChange& change);

}  // namespace flux::lifecycle
