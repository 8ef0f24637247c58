// Waits for objects in a cluster, and for all that they lead to.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "internal/base/context.h"
#include "internal/base/warning.h"
#include "internal/kube/client.h"
#include "internal/readiness/poller.h"

namespace flux::readiness {

// Receives one line whenever there is news, on the waiting thread. The same lines are logged.
using ProgressCallback = std::function<void(const std::string&)>;

struct WaitOptions {
  PollSettings polling;
  // Also wait for inventories, health checks, dependencies and sources, to any depth.
  bool transitive = true;
  ProgressCallback progress;         // may be empty
  bool reachable_from_here = false;  // as in Sync, for a target that is a source
};

// Returns once every target is ready or suspended. An object or a kind that does not exist yet is
// waited for. A Kustomization is ready only at a revision that its source has had during the wait.
// A target's API version may be empty, and is then found from its kind.
//
// Flux is asked to try a failed object again, if the user may patch it, and a failure that persists
// and cannot clear ends the wait with kFailed. That error, and the one for a timeout, shows the
// path from each target to what blocks it; gathering this may take a few seconds past the deadline.
Result<Warnings> WaitUntilReady(const Context& context, kube::Client& client,
                                std::span<const kube::ObjectRef> targets,
                                const WaitOptions& options);

// Asks Flux to reconcile the targets, which must exist and be of Flux's kinds, and waits until it
// has done so and they are ready. With `with_source`, their sources are fetched first.
Result<Warnings> Reconcile(const Context& context, kube::Client& client,
                           std::span<const kube::ObjectRef> targets, bool with_source,
                           const WaitOptions& options);

// Only asks. Returns the token that status.lastHandledReconcileAt holds once Flux has tried.
Result<std::string> RequestReconcile(const Context& context, kube::Client& client,
                                     const kube::ObjectRef& target);

}  // namespace flux::readiness
