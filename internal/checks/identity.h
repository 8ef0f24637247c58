// Whether the cluster that answers, and the Flux in it, are a resource's own.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "internal/base/result.h"
#include "internal/cluster/claim.h"

namespace flux::checks {

// What a Flux syncs from. A part is absent if the object that would say is missing.
struct SyncLocation {
  // The host and the path, which every address of one repository shares.
  std::optional<std::string> repository;
  std::optional<std::string> ref;  // `branch "main"`
  std::optional<std::string> path;

  bool empty() const { return !repository && !path; }
  // For cluster::Claim::place.
  std::string Digest() const;
  std::string ToString() const;
};

// What a resource has recorded. State from before these were recorded has neither, nor has state
// whose last apply ended with the death of the provider.
struct Identity {
  std::string cluster_id;
  std::string owner;
};

// The cluster, and what there is of a Flux in the resource's namespace.
struct FoundFlux {
  std::string address;
  std::string namespace_name;
  std::string cluster_id;  // empty if the user may not read it
  cluster::Claim claim;
  std::string manager;         // "Helm" or "Flux Operator", if either manages it
  std::string managed_object;  // one that says so
  SyncLocation follows;
  // The claim says that a move began from what the resource has in state.
  bool left_recorded_place = false;
  bool has_controllers = false;
  bool has_applied = false;     // its root Kustomization has an inventory
  std::string other_namespace;  // of another Flux that would serve the same objects
  int64_t now = 0;
};

enum class Ownership : uint8_t {
  kOurs,
  kTakenOver,  // our cluster, whose Flux another resource, Helm or Flux Operator now has
  // The rest are another cluster. For a create, every cluster is.
  kNoFlux,
  kSameLocation,  // its Flux follows what the configuration asks for
  kOtherFlux,
};

// Whether `found` is certainly, or certainly not, the recorded cluster.
std::optional<bool> IsRecordedCluster(const Identity& recorded, const FoundFlux& found);

// `wanted` are what the configuration asks for. `former` are what was last applied, and matter only
// where IsRecordedCluster() cannot tell.
Ownership OwnershipOf(const Identity& recorded, const FoundFlux& found,
                      std::span<const SyncLocation> wanted, std::span<const SyncLocation> former);
Ownership OwnershipForCreate(const FoundFlux& found, std::span<const SyncLocation> wanted);

// The identity that a resource has in the cluster that answers. A failed apply records nothing, so
// a new owner ID is derived rather than drawn: the next run then knows the claim that it left.
Identity IdentityIn(const FoundFlux& found, const Identity& recorded);

// Refuse kTakenOver and kOtherFlux.
Status CheckMayUpdate(Ownership ownership, const FoundFlux& found);
Status CheckMayCreate(Ownership ownership, const FoundFlux& found);
// Refuses another cluster that has a Flux. Returns why there is nothing to uninstall, or else "".
Result<std::string> CheckMayDestroy(Ownership ownership, const FoundFlux& found);

// One sentence, for `drift` or a warning. Empty for kOurs.
std::string Describe(Ownership ownership, const FoundFlux& found);

}  // namespace flux::checks
