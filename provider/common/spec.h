// The parts of a spec and of a prior state that every resource which installs Flux makes in the
// same way. In both functions, `spec` has the fields that the resource's attribute table sets.
#pragma once

#include "internal/lifecycle/spec.h"
#include "internal/tf/resource.h"
#include "provider/common/private_state.h"

namespace flux::provider {

// Adds the write-only values, which are in the configuration but not in the plan. A version of
// `latest` stays `latest` unless private state or the prior files say which release that is.
lifecycle::Spec CompleteSpec(lifecycle::Spec spec, const tf::Change& change,
                             const PrivateState& private_state);

// The result has no files.
lifecycle::PriorState CompletePriorState(lifecycle::Spec spec, const tf::Value& state,
                                         const PrivateState& private_state);

}  // namespace flux::provider
