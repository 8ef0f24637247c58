// What kustomize-controller will make of a built object.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "internal/document/node.h"

namespace flux::manifests {

// The images of all containers and init containers, sorted and distinct.
std::vector<std::string> Images(std::span<const document::Node> objects);

// What the object's kustomize.toolkit.fluxcd.io labels and annotations ask for.
struct Directives {
  bool skip = false;            // `reconcile: disabled` or `ssa: Ignore`: never applied or pruned
  bool if_not_present = false;  // `ssa: IfNotPresent`: created, and never updated
  bool prune = true;            // false with `prune: disabled`, and whenever `skip` is set
  bool force = false;  // `force: enabled`: deleted and made again if an immutable field changes

  bool operator==(const Directives&) const = default;
};

Directives DirectivesOf(const document::Node& object);

// The JSON pointers that a Kustomization's spec.ignore covers in `object`.
std::vector<std::string> IgnoredPointers(const document::Node& object,
                                         const document::Node& kustomization);

bool IsSopsEncrypted(const document::Node& object);

// Whether a Kustomization has post-build substitution on. Without it, "${...}" is plain text.
bool SubstitutesVariables(const document::Node& kustomization);
// Whether substitution, when on, would change the object. Never true of a CRD, nor of an object
// marked `substitute: disabled`.
bool NeedsSubstitution(const document::Node& object);
// The variables that the object uses with no default, sorted and distinct. Strict substitution
// fails unless each has a value. Empty unless NeedsSubstitution().
std::vector<std::string> RequiredVariables(const document::Node& object);

}  // namespace flux::manifests
