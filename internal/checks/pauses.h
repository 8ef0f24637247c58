// Telling whether someone has stopped Flux on purpose, and what an apply does about it.
//
// Flux is paused while its root Kustomization or root GitRepository is suspended, or while
// kustomize-controller or source-controller is scaled to zero.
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

// The objects of the Flux in that namespace that can pause it.
std::vector<kube::ObjectRef> PausableObjects(const std::string& namespace_name);

// `in_git` is what Flux's directory builds now, and `configured` is what the last applied
// configuration builds. These are no pause: the provider's own hold, and a value that Flux applied
// and that Git has since taken back.
std::vector<Pause> FindPauses(const std::string& namespace_name, const cluster::LiveObjects& live,
                              std::span<const document::Node> in_git,
                              std::span<const document::Node> configured);

// Whether drift is left alone, so that a fix made during the pause survives. It is not for a pause
// that the configuration asks for, as long as the source still fetches.
bool StopsRepairs(std::span<const Pause> pauses);

// `left_alone` is the drift that will not be repaired.
Warning DescribePauses(std::span<const Pause> pauses, const std::vector<std::string>& left_alone);

// The pauses from outside the configuration that end when Flux's files change so that they build
// `next`.
std::vector<Pause> FindEndedPauses(std::span<const Pause> pauses,
                                   std::span<const document::Node> next);
Warning DescribeEndedPauses(std::span<const Pause> ended);

}  // namespace flux::checks
