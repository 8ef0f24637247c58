// Suspending and resuming a Kustomization. suspension.h says when the provider does so, and why.
#pragma once

#include <string>

#include "internal/cluster/access.h"
#include "internal/cluster/suspension.h"

namespace flux::cluster {

// If kustomize-controller `is_running`, this also waits until no earlier reconcile can write any
// more. Returns the Kustomization as it then is.
Result<Node> Suspend(const Connection& cluster, const Node& object, bool is_running,
                     PathMove move = {});

// Points the live root Kustomization at a path that does not exist, until it is next applied.
// Someone who resumes it during a move then gets an error. Otherwise it could build the new source
// with its old settings, or swing between two refs whose files point at each other.
Status DisablePath(const Connection& cluster, const Node& root);

// Ends the provider's suspension of the root Kustomization.
Status ResumeRoot(const Connection& cluster, const std::string& namespace_name);

}  // namespace flux::cluster
