// Keeping Flux still while it is moved to another URL, ref, path or Secret, while its root gets
// other build settings, or while its source is repaired.
//
// Until its source has the new revision, a running Flux would either put the old settings back, or
// build the new path at a revision that lacks the workloads there, and prune them. So the root is
// suspended for that time, under a field manager of its own: releasing the hold then undoes nobody
// else's suspension, and a hold that an interrupted apply left behind can be recognised.
#pragma once

#include "internal/bootstrap/environment.h"

namespace flux::bootstrap {

// Where Flux's files are, and where they are going. The hold keeps this for the next run, since
// Terraform records nothing of an apply that did not finish.
struct Route {
  std::string from;
  std::string to;
};

// Whether a Kustomization's status says that it is between the start of a reconcile and the health
// checks, which come after its last write. A controller that was killed leaves that status behind,
// so it is believed only for kLongestWrite.
bool IsWriting(const Node& kustomization);
inline constexpr Duration kLongestWrite = std::chrono::seconds(30);

bool IsHeld(const Node& root);
// Empty unless it is held.
Route RouteOf(const Node& root);

// Suspends a live Kustomization. If kustomize-controller `is_running`, also waits until no
// reconcile that began earlier can write any more. Returns the Kustomization as it then is.
Result<Node> Hold(const Task& task, const Node& object, bool is_running, Route route = {});
// Points the live root at a path that does not exist, until it is next applied. Someone who then
// resumes it in mid-move gets an error. Otherwise it could build the new source with its old
// settings, or swing between two refs whose files each point back at their own.
Status Park(const Task& task, const Node& root);
// The root, which may be null, with the path that it had before it was parked.
Node Unparked(Node root);
Status Release(const Task& task, const std::string& namespace_name);

}  // namespace flux::bootstrap
