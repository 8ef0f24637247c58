// The wait at the end of a bootstrap.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "internal/document/node.h"
#include "internal/readiness/wait.h"

namespace flux::readiness {

enum class SyncScope : uint8_t {
  kSync,  // the controllers, the root source and the root Kustomization
  kTree,  // also all that the root leads to
};

// The objects are the manifests that were applied. Status is judged against each object's live
// generation, which is that of the apply or a later one.
struct Sync {
  std::vector<document::Node> controllers;  // Deployments
  document::Node source;                    // with no spec, if it was not we who applied it
  document::Node kustomization;
  // Whether a revision, as Flux spells it ("main@sha1:..."), holds the change. Each revision gets
  // one answer. kUnavailable is asked again later; any other error ends the wait.
  std::function<Result<bool>(const Context&, const std::string& revision)> accepts;
  // What `accepts` looks for, for messages: "main@sha1:4f2a... or a later commit".
  std::string wanted;
  // Whether this machine has just read the source's URL, so that an error can say which side
  // cannot.
  bool reachable_from_here = false;
  // Whether the source was created, or has fetched, since the change, so that its status counts.
  bool source_is_current = false;
  // Whether the Kustomization's status counts only after another reconcile, as when the controller
  // that wrote it has since been replaced.
  bool kustomization_is_outdated = false;
  // Whether the Kustomization had no acceptable revision before the change. Having applied one is
  // then enough, even if it is reconciling again, as it does when its controller restarts.
  bool revision_is_new = false;
  SyncScope scope = SyncScope::kSync;
  PollSettings polling;
};

// Waits for the controllers, then has the source fetched, then waits until the root Kustomization
// has applied an acceptable revision. A failure counts only once Flux has repeated it on request.
// If a suspension, or a controller scaled to zero, keeps the sync from happening, that is a
// warning.
//
// Fails as WaitUntilReady does, and with kConflict if something has put back the source's URL or
// ref, as a Flux still at the previous revision does: apply and wait again.
Result<Warnings> WaitForSync(const Context& context, kube::Client& client, const Sync& sync);

}  // namespace flux::readiness
