// Works out which field manager owns which field of Flux's objects.
//
// Terms:
//   entry      one element of a live object's managedFields: a field manager and the fields that it
//              owns
//   hand over  to move fields from the provider's entry to kustomize-controller's
//
// A field stays in a live object for as long as any field manager owns it. The provider creates an
// object as kFieldManager, as the flux CLI does, and kustomize-controller then owns the same fields
// too. So the provider must hand a field over before Flux can remove it. The provider changes an
// existing object as kustomize-controller, so that the object has one owner whoever wrote it.
#pragma once

#include <string>
#include <vector>

#include "internal/cluster/objects.h"

namespace flux::cluster {

// Whether `entry` is a server-side apply by the provider or by kustomize-controller.
bool IsApplier(const Node& entry);

// Whether `entry` belongs to another program that keeps reconciling its fields, as opposed to a
// person's edit. Such a program would undo any change to those fields.
bool IsAnotherOwner(const Node& entry);

// The server-side apply entry of `manager`, or null.
const Node& ApplyEntryOf(const Node& live, std::string_view manager);

// Whether the entry of kFieldManager owns the prune label, which shows that the provider created
// the object. Otherwise the entry may come from the flux CLI, which has the same field manager.
bool WasCreatedWithPruneLabel(const Node& live);

// Returns the fields that the provider's entry owns and `desired` does not set, except the label
// and the annotation of prune_labels.h.
std::vector<std::string> FieldsToHandOver(const Node& desired, const Node& live);

// Returns the managedFields of `live` with the provider's fields handed over, except the label and
// the annotation of prune_labels.h. Writing the result changes no value.
Node ManagedFieldsAfterHandOver(const Node& live);

// Returns `built` as kustomize-controller would send it: with the labels that name the
// Kustomization that applied `live`, and with the live values of the fields that `root` ignores.
// With a null `root`, no Kustomization applies the object, and it gets neither.
Node AsControllerApplies(Node built, const Node& live, const Node& root);

}  // namespace flux::cluster
