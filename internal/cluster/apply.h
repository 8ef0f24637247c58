// The provider's own writes of Flux's objects. lifecycle/apply.h says when they are made.
#pragma once

#include <span>
#include <string>

#include "internal/cluster/access.h"
#include "internal/cluster/pending_writes.h"
#include "internal/cluster/secret_change.h"

namespace flux::cluster {

// Writes the list of owned objects and the prune labels that `writes` has for objects that already
// exist. `live_root` may be null.
Status ProtectLiveObjects(const Connection& cluster, const Node& live_root,
                          const PendingWrites& writes);

// Hands the provider's fields over to kustomize-controller, in the objects that need it. The next
// apply of each object, by Flux or the provider, then removes the fields that were dropped. This
// changes no value.
Status HandOverFields(const Connection& cluster, std::span<const PendingObject> objects);

// Applies `objects` and `secrets` in stages, as the built root Kustomization `root` would. An owned
// object that is created gets the prune label, and a root that is created lists `listed` as owned.
// `root` is null if Flux is not self-managed.
Status ApplyDirectly(const Connection& cluster, const Node& root, const ObjectRefs& listed,
                     std::span<const PendingObject> objects,
                     std::span<const SecretChange> secrets = {});

// Removes the fields of a live source's spec.ref that `built` does not set. A tag or a commit that
// someone set by hand outlasts an apply, and would outrank the branch.
Status RemoveOtherRefs(const Connection& cluster, const Node& live, const Node& built);

// An empty `value` removes the label. A missing Namespace is no error.
Status SetNamespaceLabel(const Connection& cluster, const std::string& namespace_name,
                         const char* label, const std::string& value);

}  // namespace flux::cluster
