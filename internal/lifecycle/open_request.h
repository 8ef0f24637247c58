// A pull request outlives the apply that opened it. Flux may sync its merge with no provider
// running, and a later run has to find it.
#pragma once

#include <string>

#include "internal/cluster/installation.h"
#include "internal/cluster/pending_writes.h"
#include "internal/delivery/delivery.h"
#include "internal/lifecycle/check.h"
#include "internal/lifecycle/operation.h"
#include "internal/lifecycle/spec.h"
#include "internal/source/repository.h"

namespace flux::lifecycle {

// `prior` is null for a create, and `cluster_id` is that of the cluster that answers.
delivery::Destination DestinationOf(const Operation& operation, const Spec& spec,
                                    const PriorState* prior, const source::Repository& repository,
                                    const std::string& cluster_id);

// Does what a running Flux needs in order to apply the merge alone, and what a push would have done
// first. It changes only labels and field owners, and creates only missing Secrets and ConfigMaps.
Status PrepareForMerge(const Operation& operation, const Request& request,
                       const CheckedChange& checked, const cluster::PendingWrites& pending);

// Describes the resource's open request, or gives "". A failure to find out is a warning.
Result<std::string> DescribeUnmerged(const Operation& operation, const PriorState& prior,
                                     const source::Repository& repository,
                                     const cluster::Installation& installation);

// Takes back a request that an earlier run has left open, even one in another git_mode.
Status WithdrawUnmerged(const Operation& operation, const Request& request,
                        const CheckedChange& checked);

}  // namespace flux::lifecycle
