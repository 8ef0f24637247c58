// Decides whether a cluster, and the Flux in it, belong to this Terraform resource.
//
// Terms:
//   cluster ID     the UID of the kube-system Namespace
//   owner ID       identifies one Terraform resource. It is in the resource's state and in its
//                  claim
//   claim          the labels on Flux's Namespace that name its owner; see cluster/claim.h
//   sync location  the repository, ref and path that a Flux syncs from
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "internal/base/result.h"
#include "internal/cluster/claim.h"

namespace flux::checks {

// A sync location. A field is absent if the GitRepository or Kustomization that sets it is missing.
struct SyncLocation {
  // The host and path of the URL, which are the same for a repository's SSH and HTTPS addresses.
  std::optional<std::string> repository;
  std::optional<std::string> ref;  // `branch "main"`
  std::optional<std::string> path;

  bool empty() const { return !repository && !path; }
  // The digest that a claim stores for this location.
  std::string Digest() const;
  std::string ToString() const;
};

// The IDs in a resource's state. Both are empty in state that predates them, and after the provider
// was killed during an apply, since Terraform then drops private state.
struct Identity {
  std::string cluster_id;
  std::string owner;
};

// The cluster that the provider is connected to, and any Flux in the resource's namespace.
struct FoundFlux {
  std::string address;
  std::string namespace_name;
  std::string cluster_id;  // empty if the user may not read it
  cluster::Claim claim;
  std::string manager;         // "Helm" or "Flux Operator", if either manages it
  std::string managed_object;  // an object whose labels name `manager`
  SyncLocation follows;
  // Whether the claim records a move that began at the sync location in the resource's state.
  bool has_moved_from_recorded_location = false;
  bool has_controllers = false;
  bool has_applied = false;     // its root Kustomization has an inventory
  std::string other_namespace;  // of another Flux that would reconcile the same objects
  int64_t now = 0;              // in seconds since the epoch
};

enum class Ownership : uint8_t {
  kOurs,       // the recorded cluster, and nothing else manages its Flux
  kTakenOver,  // the recorded cluster, but another resource, Helm or Flux Operator manages Flux
  // The remaining values describe a cluster other than the recorded one. A create has no recorded
  // cluster, so it always gets one of these.
  kNoFlux,
  kSameLocation,  // its Flux syncs from the configured location
  kOtherFlux,
};

// Whether `found` is the recorded cluster, or nullopt if either cluster ID is unknown.
std::optional<bool> IsRecordedCluster(const Identity& recorded, const FoundFlux& found);

// Classifies `found` for an existing resource. `wanted` are the configured sync locations. `former`
// are the ones last applied, which matter only if IsRecordedCluster() returns nullopt.
Ownership OwnershipOf(const Identity& recorded, const FoundFlux& found,
                      std::span<const SyncLocation> wanted, std::span<const SyncLocation> former);
// Classifies `found` for a create. A Flux that is unclaimed and not in use counts as kNoFlux.
Ownership OwnershipForCreate(const FoundFlux& found, std::span<const SyncLocation> wanted);

// Returns the IDs that the resource should have in the cluster `found`. A failed apply saves no
// state, so a new owner ID is a hash and not random: the next run then recognises its own claim.
Identity IdentityIn(const FoundFlux& found, const Identity& recorded);

// Refuses kTakenOver and kOtherFlux.
Status CheckMayUpdate(Ownership ownership, const FoundFlux& found);
// Refuses kOtherFlux.
Status CheckMayCreate(Ownership ownership, const FoundFlux& found);
// Refuses another cluster that has a Flux. Returns "" if Flux should be uninstalled, and otherwise
// the reason to leave the cluster alone.
Result<std::string> CheckMayDestroy(Ownership ownership, const FoundFlux& found);

// Describes `ownership` in one sentence, for `drift` or a warning. Returns "" for kOurs.
std::string Describe(Ownership ownership, const FoundFlux& found);

}  // namespace flux::checks
