// The setup: what must be in the cluster before Flux's controllers start or sync. That is the
// supplied Secrets and ConfigMaps, and the prerequisites.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/cluster/prerequisites.h"
#include "internal/cluster/supplied.h"
#include "internal/forecast/change_forecast.h"
#include "internal/lifecycle/admit.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

struct PendingSetup {
  std::vector<cluster::SuppliedChange> supplied;
  std::vector<ObjectRef> no_longer_supplied;  // these are deleted once Flux has synced
  // A Kustomization applies one of the supplied objects, and this change may make it prune that.
  bool shares_supplied_with_flux = false;
  // The CRDs and Namespaces among the prerequisites, which any other object may need.
  cluster::PrerequisiteStage definitions;
  std::vector<cluster::PrerequisiteStage> prerequisites;  // one for each stream

  bool changes_supplied() const { return !supplied.empty() || !no_longer_supplied.empty(); }
};

// Refuses a setup that names one of the `built` objects, or a Secret that `spec` already manages.
Status CheckSetupHasNoOverlap(const Spec& spec, std::span<const Node> built);

// Finds what the cluster lacks. Refuses to take over someone else's Secret or ConfigMap, and
// refuses an object that the cluster could not take. Writes nothing.
Result<PendingSetup> CheckSetup(const Operation& operation, const Request& request,
                                const AdmittedChange& admitted);

// Returns those of the `removed` entries whose objects are to be deleted, which are the ones that
// no Kustomization is about to take over. Refuses if Flux will still need one of them.
Result<std::vector<ObjectRef>> CheckRemovedEntries(const Operation& operation,
                                                   std::vector<ObjectRef> removed,
                                                   const forecast::PlannedChange& change,
                                                   const forecast::ChangeForecast& forecast);

// Refuses unless the user may make the writes of `setup`.
Status CheckMayApplySetup(const Operation& operation, const PendingSetup& setup);

// Makes all the changes but the deletions, and waits for the prerequisites.
Status ApplySetup(const Operation& operation, const PendingSetup& setup);

// The changes that follow Flux's sync: deletes the objects of the removed entries, unless Flux has
// taken them over, and creates the supplied objects that Flux has pruned.
Status FinishSetup(const Operation& operation, const Spec& spec, const PendingSetup& setup);

// Describes each supplied object that differs in the cluster, without its values.
Result<std::vector<std::string>> DescribeSuppliedDrift(
    const Operation& operation, std::span<const cluster::SuppliedObject> supplied);

}  // namespace flux::lifecycle
