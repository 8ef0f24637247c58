// Finds what Flux would delete because of a change, by comparing the forecasts before and after the
// change with the inventory of every Kustomization in the cluster.
//
// Terms:
//   inventory  the objects that a live Kustomization has applied, as its status lists them
//   loss       an object that the change may delete
//   unknown    a Kustomization whose input changes and whose result cannot be forecast
//   risk       a loss or an unknown. Either needs allow_prune
#pragma once

#include <string>
#include <vector>

#include "internal/base/warning.h"
#include "internal/forecast/transient_losses.h"

namespace flux::checks {

// The state of Flux before and after one change.
struct Transition {
  const cluster::LiveObjects& live;  // the Kustomizations in the cluster
  const forecast::Forecast& before;  // what Flux would apply without the change
  const forecast::Forecast& after;
  forecast::TransientLosses transient_losses;

  kube::ObjectRef root;
  // Whether the provider suspended the root in a move that did not finish. The root then prunes
  // only when this apply resumes it, so all that it prunes counts as a loss.
  bool root_is_suspended_by_provider = false;
  // Objects of the root Kustomization that never count as losses: the resource's own objects, and
  // the objects that the configuration asks to remove.
  cluster::ObjectRefs exempt;
};

struct Loss {
  kube::ObjectRef object;
  // The Kustomization that would prune `object`. Its name is empty if the object is deleted in
  // another way.
  kube::ObjectRef pruned_by;
  // What would happen and why. Messages list the objects with the same cause under it.
  std::string cause;
};

struct Risks {
  std::vector<Loss> losses;
  // One line for each unknown, with the Kustomization's name and the reason.
  std::vector<std::string> unknowns;
};

// Returns the risks of a change. Confirm each loss with WouldBeDeleted(). An object that Flux would
// prune anyway, because of an earlier commit, is not a loss.
Risks FindRisks(const Transition& transition);

// Returns the risks to other clusters that sync the same path. Their inventories cannot be read, so
// they are assumed to match `before`. The objects in `prune_disabled` have the prune label there.
Risks FindRisksToFollowers(const forecast::Forecast& before, const forecast::Forecast& after,
                           const cluster::ObjectRefs& prune_disabled);

// Whether the object of `loss` would really be deleted. `live` is its metadata, or null if it does
// not exist.
bool WouldBeDeleted(const Loss& loss, const document::Node& live);

// Returns the losses that deleting the live `kustomization` causes: its inventory, if it prunes on
// deletion.
std::vector<Loss> LossesFromDeleting(const document::Node& kustomization);

// Refuses any risk. With `allow_prune`, returns the risks as warnings instead.
Result<Warnings> CheckRisks(const Risks& risks, bool allow_prune);

}  // namespace flux::checks
