// The marks that keep Flux from pruning itself.
//
// Each live object that the resource owns has the label kustomize.toolkit.fluxcd.io/prune=disabled,
// which is never in Git. It is a label because an annotation changes a Deployment's generation.
// Since Flux then forgets such an object when it leaves Git, an annotation on the root
// Kustomization lists them all, and the provider deletes those that the configuration drops.
#pragma once

#include "internal/cluster/objects.h"

namespace flux::cluster {

inline constexpr const char* kPruneLabel = "kustomize.toolkit.fluxcd.io/prune";
inline constexpr const char* kOwnedAnnotation = "terraform-provider-flux/objects";

// Whether Flux would leave a live object in place, whoever asked it to.
bool IsProtected(const Node& live);
// Whether someone other than the provider has asked that a live object is never deleted.
bool IsKeptByUser(const Node& live);

// The objects that the live root Kustomization lists as marked.
ObjectRefs ListedAsOwned(const Node& root);
// The value of kOwnedAnnotation.
std::string FormatOwned(const ObjectRefs& owned);

}  // namespace flux::cluster
