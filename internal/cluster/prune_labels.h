// Reads the label and the annotation that keep Flux from pruning itself.
//
// Terms:
//   owned        the live objects that the Terraform resource installs and removes
//   prune label  kustomize.toolkit.fluxcd.io/prune=disabled, which every owned object has in the
//                cluster, and never in Git. It is a label because an annotation would change a
//                Deployment's generation
//
// Flux forgets an object with the prune label when it leaves Git. So an annotation on the root
// Kustomization lists the owned objects, and the provider deletes the ones that the configuration
// drops.
#pragma once

#include "internal/cluster/objects.h"

namespace flux::cluster {

inline constexpr const char* kPruneLabel = "kustomize.toolkit.fluxcd.io/prune";
inline constexpr const char* kOwnedAnnotation = "terraform-provider-flux/objects";

// Whether a label or annotation, set by anyone, stops Flux from pruning a live object.
bool IsProtectedFromPruning(const Node& live);
// Whether someone other than the provider has asked that a live object is never deleted.
bool IsKeptByUser(const Node& live);

// Returns the owned objects that the annotation of the live root Kustomization lists.
ObjectRefs ReadOwnedList(const Node& root);
// Formats `owned` as the value of kOwnedAnnotation.
std::string FormatOwned(const ObjectRefs& owned);

}  // namespace flux::cluster
