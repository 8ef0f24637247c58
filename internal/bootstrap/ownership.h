// Removing a field from an object that both we and kustomize-controller apply.
//
// Both claim each field that they agree on, and a field stays for as long as anyone claims it.
#pragma once

#include <span>

#include "internal/bootstrap/environment.h"

namespace flux::bootstrap {

// Whether our last apply to `live` claims a field that `desired` no longer sets.
bool WeHoldDroppedField(const Node& desired, const Node& live);
// The same for kustomize-controller's last apply, on behalf of `root`.
bool ControllerHoldsDroppedField(const Node& desired, const Node& live, const Node& root);

// A staged apply. A change that swaps a field for its alternative, such as a variable's valueFrom
// for a value, is invalid while kustomize-controller claims the old one. This then takes over that
// claim, and applies again.
Status ApplyTakingOver(const Task& task, std::span<const Node> objects);

// Applies as kustomize-controller next would for `root`, which gives up its claim to dropped
// fields.
Status ApplyAsController(const Task& task, std::span<const Node> objects, const Node& root);

}  // namespace flux::bootstrap
