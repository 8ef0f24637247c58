// Deciding which Secrets are the resource's own to delete.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/cluster/access.h"

namespace flux::cluster {

// The Secrets that a destroy deletes: those that are `managed`, and every supplied or image pull
// Secret that the provider ever wrote in the namespace. A Secret that a Kustomization applies is
// left to Flux. `owned` are the objects that the root lists as owned. If the user may not list
// Secrets, only the `configured` names are looked at.
Result<std::vector<ObjectRef>> FindOwnSecrets(const Connection& cluster,
                                              const std::string& namespace_name, ObjectRefs managed,
                                              const std::vector<std::string>& configured,
                                              const ObjectRefs& owned);

// Deletes a Git Secret that the root source no longer uses, unless another GitRepository borrows
// it.
Status RemoveFormerSourceSecret(const Connection& cluster, const ObjectRef& secret);

// Deletes an image pull Secret that the configuration no longer names, if it `was_managed` or the
// provider wrote it. It stays if the `built` objects or one of Flux's sources still use it.
Status RemoveFormerPullSecret(const Connection& cluster, const ObjectRef& secret, bool was_managed,
                              std::span<const Node> built);

}  // namespace flux::cluster
