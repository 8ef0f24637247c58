// The wait stage: waiting until Flux has synced the delivered change.
#pragma once

#include "internal/lifecycle/apply.h"
#include "internal/lifecycle/deliver.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// Waits as far as the spec asks and the followed ref allows. If the root Kustomization was failing
// before an update and still fails, that is a warning, since no apply could clear it. kConflict if
// Flux has put the source's previous settings back.
Status Wait(const Operation& operation, const Request& request, const DeliveredChange& delivered,
            const AppliedChange& applied);

// Waits until source-controller is ready, and the root's source has an acceptable revision.
Status WaitForSource(const Operation& operation, const DeliveredChange& delivered);

}  // namespace flux::lifecycle
