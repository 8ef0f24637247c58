// Detects that someone has stopped Flux on purpose, and decides what an apply does about it.
//
// Terms:
//   pause   the root Kustomization or root source is suspended, or kustomize-controller or
//           source-controller is scaled to zero
//   origin  where a pause was made: by hand in the cluster, by a commit in Git, or by the Terraform
//           configuration
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/base/warning.h"
#include "internal/cluster/objects.h"

namespace flux::checks {

struct Pause {
  enum class Origin : uint8_t { kByHand, kCommit, kConfiguration };

  kube::ObjectRef object;
  Origin origin = Origin::kByHand;

  bool operator==(const Pause&) const = default;
};

// The objects that can pause the Flux in `namespace_name`.
std::vector<kube::ObjectRef> PausableObjects(const std::string& namespace_name);

// Returns the current pauses. `in_git` is what Flux's directory builds now, and `configured` is
// what the last applied configuration builds. The provider's own suspension during a move is not a
// pause. Nor is a suspension that Flux applied from a commit that has since been reverted.
std::vector<Pause> FindPauses(const std::string& namespace_name, const cluster::LiveObjects& live,
                              std::span<const document::Node> in_git,
                              std::span<const document::Node> configured);

// Whether the provider must leave drift alone, so that a hotfix made during the pause survives.
// Every pause requires that, except one that the configuration sets on an object other than the
// root source.
bool StopsRepairs(std::span<const Pause> pauses);

// The warning that Flux is paused. `left_alone` is the drift that will not be repaired.
Warning DescribePauses(std::span<const Pause> pauses, const std::vector<std::string>& left_alone);

// Returns the pauses, made by hand or by a commit, that end when Flux's files change to build the
// objects `next`.
std::vector<Pause> FindEndedPauses(std::span<const Pause> pauses,
                                   std::span<const document::Node> next);
// The warning that the apply will end the pauses in `ended`.
Warning DescribeEndedPauses(std::span<const Pause> ended);

}  // namespace flux::checks
