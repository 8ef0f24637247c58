// The end of an apply that has claimed its Flux, whether it succeeds or fails.
#pragma once

#include "internal/checks/identity.h"
#include "internal/lifecycle/apply.h"
#include "internal/lifecycle/deliver.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"

namespace flux::lifecycle {

// Once Flux has synced: deletes or releases what the configuration has dropped, and removes the
// labels that only an unfinished apply needs.
Status RemoveLeftovers(const Operation& operation, const Request& request,
                       const DeliveredChange& delivered, const AppliedChange& applied);

// Completes the `record` that CheckWrites() began.
Outcome OutcomeOf(InstallationRecord record, const DeliveredChange& delivered,
                  const checks::Identity& identity, const AppliedChange& applied);

// Leaves in the cluster what the next run needs to know, and returns `error` with what remains to
// be done.
Error RecordFailure(const Operation& operation, const Request& request,
                    const DeliveredChange& delivered, const checks::Identity& identity,
                    Error error);

}  // namespace flux::lifecycle
