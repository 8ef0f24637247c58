// Reading whether a Flux object is suspended, and who suspended it.
//
// The provider suspends the root Kustomization for the length of some changes: a move to another
// URL, ref, path or Secret, a change of its build settings, and a repair of its source. Until the
// source has the new revision, a running Flux would put the old settings back, or would build the
// new path at a revision that lacks the workloads there, and prune them.
//
// The provider suspends under a field manager of its own. Resuming then undoes nobody else's
// suspension, and a suspension that an interrupted apply left behind can be recognised.
#pragma once

#include <string>

#include "internal/base/clock.h"
#include "internal/cluster/objects.h"

namespace flux::cluster {

inline constexpr std::string_view kMovedFromAnnotation = "flux-move/from";
inline constexpr std::string_view kMovedToAnnotation = "flux-move/to";
// See DisablePath() in suspending.h.
inline constexpr std::string_view kDisabledPathPrefix = "./terraform-apply-must-finish-a-move/";

// The path that Flux's files are at, and the path that they are going to. The provider's suspension
// keeps both in annotations for the next run, since Terraform records nothing of an unfinished
// apply.
struct PathMove {
  std::string from;
  std::string to;

  bool changes_path() const { return from != to; }
};

// Whether a built or live object is suspended, or is a Deployment that is scaled to zero.
bool IsStopped(const Node& object);

// Whether a live object was stopped by someone other than Flux and the provider.
bool WasStoppedByHand(const Node& live);

bool IsSuspendedByProvider(const Node& kustomization);

// Empty unless the provider has suspended the root Kustomization for a change of path.
PathMove PathMoveOf(const Node& root);

// The root Kustomization, which may be null, with the path that it had before DisablePath().
Node WithRealPath(Node root);

// Whether a Kustomization's status says that it has begun a reconcile, and has not reached the
// health checks that follow its last write. A controller that was killed leaves this status behind,
// so believe it only for kLongestWrite.
bool IsWriting(const Node& kustomization);
inline constexpr Duration kLongestWrite = std::chrono::seconds(30);

}  // namespace flux::cluster
