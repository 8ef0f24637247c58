// Protecting a Flux that has neither a claim nor prune labels, because the Go provider or an
// earlier release installed it.
#pragma once

#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// Writes the claim and the prune labels, and changes nothing else. Returns the record for the
// state.
Result<InstallationRecord> ClaimAndProtect(const Operation& operation, const PriorState& prior);

}  // namespace flux::lifecycle
