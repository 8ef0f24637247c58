// The plan of a new namespace, which Terraform carries out as a destroy and then a create.
#pragma once

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// Refuses the change if the repository depends on the old namespace. The plan must do so, because
// by the time of the create the old Flux is gone.
Status CheckNamespaceChange(const Operation& operation, const Spec& spec, const PriorState& prior);

}  // namespace flux::lifecycle
