// Who owns which field of Flux's objects.
//
// A field stays in a live object for as long as any field manager owns it. The provider creates an
// object as kFieldManager, as the flux program does, and kustomize-controller then owns the same
// fields too. So before a field can leave, the provider hands its share over. It changes an
// existing object as kustomize-controller, so that the object keeps one owner whoever wrote it.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/objects.h"

namespace flux::cluster {

// The functions that take an `entry` are for one entry of a live object's managedFields.

// Whether it is the provider's or kustomize-controller's server-side apply.
bool IsApplier(const Node& entry);

// Whether it is a program that keeps its fields as it wants them, as opposed to a person's edit.
// Applying would only start a fight with it.
bool IsAnotherOwner(const Node& entry);

// The server-side apply entry of `manager`, or null.
const Node& ApplyEntryOf(const Node& live, std::string_view manager);

// Whether the provider's entry owns the mark of prune_labels.h. If not, another program that is
// also called "flux" may have written it, long ago.
bool WasCreatedWithMarks(const Node& live);

// The fields that the provider's entry owns, other than its marks, and that `desired` does not set.
std::vector<std::string> FieldsToHandOver(const Node& desired, const Node& live);

// The live object's managedFields, with all of the provider's fields but its marks given to
// kustomize-controller. Writing them changes no value.
Node HandedOver(const Node& live);

// What kustomize-controller would send for `built`: with the labels that say which Kustomization
// applied `live`, and with the live values of the fields that `root` ignores.
Node AsControllerApplies(Node built, const Node& live, const Node& root);

}  // namespace flux::cluster
